# What `cmake --install` puts in place. The component "program" is the binary alone.
include(GNUInstallDirs)
set(shared ${CMAKE_INSTALL_DATADIR}/ibwatch)

install(TARGETS ibwatch DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT program)
install(FILES deploy/ibwatch.8 DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
install(FILES deploy/completion.bash RENAME ibwatch
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN generate EXCLUDE)

# Samples: none takes effect where it lies, so installing again overwrites nobody's choices.
install(FILES deploy/ibwatch.conf deploy/udev/70-ibwatch-umad.rules alerts/alertmanager.yml
              alerts/alertmanager.tmpl
        DESTINATION ${shared})
install(DIRECTORY alerts/prometheus DESTINATION ${shared} FILES_MATCHING PATTERN "*.yml")
install(DIRECTORY dashboards/json dashboards/provisioning DESTINATION ${shared}/dashboards)
if(IBWATCH_SNMP)
    install(FILES snmp/mibs/IBWATCH-MIB.txt DESTINATION ${CMAKE_INSTALL_DATADIR}/snmp/mibs)
    install(DIRECTORY snmp/templates/ DESTINATION ${shared}/snmp)
endif()

# The unit names the program, and `cmake --install --prefix` decides only now where that is.
install(FILES deploy/systemd/sysusers.conf RENAME ibwatch.conf DESTINATION lib/sysusers.d)
install(CODE "
    get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
    get_filename_component(bindir \"${CMAKE_INSTALL_BINDIR}\" ABSOLUTE BASE_DIR \"\${prefix}\")
    get_filename_component(docdir \"${CMAKE_INSTALL_DOCDIR}\" ABSOLUTE BASE_DIR \"\${prefix}\")
    configure_file(\"${PROJECT_SOURCE_DIR}/deploy/systemd/ibwatch.service.in\"
                   \"${PROJECT_BINARY_DIR}/ibwatch.service\" @ONLY)")
install(FILES ${PROJECT_BINARY_DIR}/ibwatch.service DESTINATION lib/systemd/system)
