# libcurl, net-snmp and libibverbs are not linked, but loaded when a setting or a command needs them.
# The program, the packages and the image all learn their names here.
function(load_on_demand target macro)
    foreach(library ${ARGN})
        execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers)
        if(NOT headers MATCHES "SONAME +([^\n]+)")
            message(FATAL_ERROR "${library} is not a shared library")
        endif()
        list(APPEND names ${CMAKE_MATCH_1})
    endforeach()
    list(JOIN names " " words)
    target_compile_definitions(${target} PRIVATE ${macro}="${words}")
    set(loaded_libraries ${loaded_libraries} ${names} PARENT_SCOPE)
endfunction()

target_include_directories(collectors PUBLIC ${CURL_INCLUDE_DIRS})
load_on_demand(collectors LIBCURL_FILES ${CURL_LINK_LIBRARIES})
load_on_demand(snmp NETSNMP_FILES ${netsnmp})
target_include_directories(exporter PRIVATE ${VERBS_INCLUDE_DIRS})
load_on_demand(exporter LIBIBVERBS_FILES ${VERBS_LINK_LIBRARIES})

list(JOIN loaded_libraries "\n" lines)
file(WRITE ${PROJECT_BINARY_DIR}/loaded-libraries "${lines}\n")
