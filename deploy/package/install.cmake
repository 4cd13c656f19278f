# What `cmake --install` puts under the prefix. It writes nothing outside it, so it cannot replace a configuration.

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME lapse)
set(shared ${CMAKE_INSTALL_DATADIR}/lapse)

install(TARGETS lapse lapse-server)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC MESSAGE_NEVER)
install(FILES deploy/package/lapse.conf deploy/alerts.yaml DESTINATION ${shared})
install(FILES deploy/package/sysusers.conf DESTINATION lib/sysusers.d RENAME lapse.conf)

# The stack's image is built from source, since programs built for this machine may not run on the image's base.
# So the Compose file comes with all that .dockerignore lets into a build.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS .dockerignore)
file(STRINGS .dockerignore context REGEX "^!")
list(TRANSFORM context REPLACE "^!" "")
foreach(part .dockerignore deploy/Dockerfile deploy/compose.yaml ${context})
    get_filename_component(folder ${shared}/${part} DIRECTORY)
    if(IS_DIRECTORY ${PROJECT_SOURCE_DIR}/${part})
        install(DIRECTORY ${part} DESTINATION ${folder} USE_SOURCE_PERMISSIONS MESSAGE_NEVER)
    else()
        install(FILES ${part} DESTINATION ${folder})
    endif()
endforeach()

install(CODE "
    set(version ${PROJECT_VERSION})
    set(tool [[$<TARGET_FILE:lapse>]])
    set(server [[$<TARGET_FILE:lapse-server>]])
    set(bindir [[${CMAKE_INSTALL_BINDIR}]])
    set(datadir [[${shared}]])
    set(docdir [[${CMAKE_INSTALL_DOCDIR}]])
    set(mandir [[${CMAKE_INSTALL_MANDIR}]])")
install(SCRIPT deploy/package/templates.cmake)

include(deploy/package/debian/cpack.cmake)
