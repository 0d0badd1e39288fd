# `cpack -G DEB` and `cpack -G RPM`.
set(scripts ${PROJECT_SOURCE_DIR}/deploy/packaging)

# A name and an address that can be written to, if the packages leave your site.
set(CPACK_PACKAGE_CONTACT "The ibwatch project <ibwatch@example.org>" CACHE STRING "Maintainer")
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_VENDOR "The ibwatch project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "monitor for InfiniBand and RoCE networks")
set(CPACK_PACKAGE_DESCRIPTION
"Watches the RDMA ports of a host or every cable of a fabric, and says what
broke and where. It serves Prometheus, SNMP managers and a status page, and
comes with alert rules and Grafana dashboards.")
set(CPACK_PACKAGING_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
    GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_MONOLITHIC_INSTALL ON)
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/package_format.cmake)
set(CPACK_IBWATCH_BUILD ${PROJECT_BINARY_DIR})
set(CPACK_IBWATCH_LOADED_LIBRARIES ${loaded_libraries})
math(EXPR CPACK_IBWATCH_BITS "${CMAKE_SIZEOF_VOID_P} * 8")

# Only a package manager can keep a site's edits through an upgrade.
foreach(format DEB RPM)
    install(FILES deploy/ibwatch.conf DESTINATION /etc/ibwatch COMPONENT ${format} EXCLUDE_FROM_ALL)
endforeach()

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS passwd)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, ibverbs-providers")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "infiniband-diags, snmpd")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${scripts}/conffiles ${scripts}/postinst ${scripts}/prerm ${scripts}/postrm)

# Debian's policy wants these three, and two of them compressed.
string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${PROJECT_BINARY_DIR}/changelog
     "ibwatch (${PROJECT_VERSION}) unstable; urgency=medium\n\n"
     "  * Version ${PROJECT_VERSION}.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${now}\n")
install(FILES ${PROJECT_BINARY_DIR}/changelog DESTINATION ${CMAKE_INSTALL_DOCDIR}
        COMPONENT DEB EXCLUDE_FROM_ALL)
install(CODE "
    set(root \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\")
    file(RENAME \"\${root}/${CMAKE_INSTALL_DOCDIR}/LICENSE\"
                \"\${root}/${CMAKE_INSTALL_DOCDIR}/copyright\")
    execute_process(COMMAND gzip -9n \"\${root}/${CMAKE_INSTALL_DOCDIR}/changelog\"
                                     \"\${root}/${CMAKE_INSTALL_MANDIR}/man8/ibwatch.8\")"
        COMPONENT DEB EXCLUDE_FROM_ALL)

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_LICENSE MIT)
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_RPM_PACKAGE_RELOCATABLE OFF)
set(CPACK_PACKAGE_RELOCATABLE OFF)
set(CPACK_RPM_PACKAGE_REQUIRES_POST "/usr/sbin/useradd, /usr/sbin/groupadd")
set(CPACK_RPM_POST_INSTALL_SCRIPT_FILE ${scripts}/postinst)
set(CPACK_RPM_PRE_UNINSTALL_SCRIPT_FILE ${scripts}/prerm)
set(CPACK_RPM_POST_UNINSTALL_SCRIPT_FILE ${scripts}/postrm)
set(CPACK_RPM_USER_FILELIST "%config(noreplace) /etc/ibwatch/ibwatch.conf")
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    /usr/lib/systemd /usr/lib/systemd/system /usr/lib/sysusers.d /usr/share/man /usr/share/man/man8
    /usr/share/bash-completion /usr/share/bash-completion/completions /usr/share/snmp
    /usr/share/snmp/mibs)

include(CPack)
