# Fills in the unit and the manual pages. It runs while installing, because only then is the prefix known.
cmake_policy(VERSION 3.22)

set(unitdir lib/systemd/system)
cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE prefix)
foreach(folder bindir datadir docdir mandir unitdir)
    cmake_path(ABSOLUTE_PATH ${folder} BASE_DIRECTORY "${prefix}/" NORMALIZE)
endforeach()

function(install_template name folder)
    file(INSTALL DESTINATION "${folder}" TYPE DIRECTORY MESSAGE_NEVER FILES "")
    message(STATUS "Installing: $ENV{DESTDIR}${folder}/${name}")
    configure_file("${CMAKE_CURRENT_LIST_DIR}/${name}.in" "$ENV{DESTDIR}${folder}/${name}"
                   @ONLY NO_SOURCE_PERMISSIONS)
    set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} "${folder}/${name}" PARENT_SCOPE)
endfunction()

function(read_help result)
    execute_process(COMMAND ${ARGN} --help OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
    set(${result} "${text}" PARENT_SCOPE)
endfunction()

# Turns help into roff. An indented line is a term, and its meaning follows after two spaces or on the next line.
function(typeset result text)
    set(words "[^ \n]+( [^ \n]+)*")
    set(term "\n.TP\n\\\\fB")
    set(meaning "\n\\\\&") # This mark prints nothing.
    string(REPLACE "\\" "\\e" text "${text}")
    string(REPLACE "-" "\\-" text "${text}")
    string(REGEX REPLACE "\n([.'])" "${meaning}\\1" text "${text}")
    string(REGEX REPLACE "\n([* ]) (${words})\n   +" "${term}\\2\\\\fR \\1${meaning}" text "${text}")
    string(REGEX REPLACE "\n  (${words})  +" "${term}\\1\\\\fR${meaning}" text "${text}")
    string(REGEX REPLACE "\n +" "${meaning}" text "${text}")
    string(REGEX REPLACE "(${meaning}[^\n]*\n)([A-Z])" "\\1\n\\2" text "${text}") # Prose ends a list.
    string(REPLACE "\n\n.TP" "\n.TP" text "${text}")
    string(REPLACE "\n\n" "\n.PP\n" text "${text}")
    string(STRIP "${text}" text)
    set(${result} "${text}" PARENT_SCOPE)
endfunction()

read_help(help "${server}")
string(REGEX MATCH "\n\n.*" help "${help}") # The page has its own synopsis.
string(STRIP "${help}" help)
typeset(directives "${help}")

read_help(overview "${tool}")
string(REGEX MATCHALL "\n  [a-z]+" names "${overview}")
list(TRANSFORM names STRIP)
set(commands "")
foreach(name ${names})
    read_help(help "${tool}" ${name})
    typeset(section "${help}")
    string(REPLACE "Usage: lapse ${name}" ".SS ${name}\n\\fBlapse ${name}\\fR" section "${section}")
    string(APPEND commands "${section}\n")
endforeach()
string(STRIP "${commands}" commands)

install_template(lapse.service "${unitdir}")
install_template(lapse.1 "${mandir}/man1")
install_template(lapse-server.1 "${mandir}/man1")
