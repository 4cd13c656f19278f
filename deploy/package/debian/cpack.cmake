# The Debian package: all that is installed, and the service's configuration in its place.

install(FILES deploy/package/lapse.conf DESTINATION /etc/lapse COMPONENT debian EXCLUDE_FROM_ALL)
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};lapse;lapse;/" "${PROJECT_BINARY_DIR};lapse;debian;/")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/finish.cmake)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The lapse project" CACHE STRING "The package's maintainer, as Name <address>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Redis-compatible store whose keys expire on time, on every node")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"lapse is an in-memory primary/replica store that Redis's clients and Sentinel
work with. Only the primary deletes a key, and it streams its changes to the
replicas over TLS. A replica hides a key from its deadline on.

This package has the server, the operator's tool and a systemd service, which
it neither enables nor starts.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_DEBUGINFO_PACKAGE ON)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# In this order, a machine that lacks systemd does not get it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "systemd-standalone-sysusers | systemd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "redis-tools, redis-sentinel, docker-compose")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
