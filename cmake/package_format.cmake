# cpack reads this once for each format: it gets everything, and then the component of its name.
set(CPACK_INSTALL_CMAKE_PROJECTS "${CPACK_IBWATCH_BUILD};ibwatch;ALL;/"
                                 "${CPACK_IBWATCH_BUILD};ibwatch;${CPACK_GENERATOR};/")

# Without it, cpack would make a package that installs and cannot start.
if(CPACK_GENERATOR STREQUAL DEB)
    find_program(SHLIBDEPS_EXECUTABLE dpkg-shlibdeps)
    if(NOT SHLIBDEPS_EXECUTABLE)
        message(FATAL_ERROR "dpkg-shlibdeps lists the package's libraries: install dpkg-dev.")
    endif()
endif()

# Neither format's own search finds the libraries that are loaded on demand.
foreach(library ${CPACK_IBWATCH_LOADED_LIBRARIES})
    if(CPACK_GENERATOR STREQUAL DEB)
        execute_process(COMMAND dpkg-query --search */${library} OUTPUT_VARIABLE owner)
        if(NOT owner MATCHES "^([^:]+):")
            message(FATAL_ERROR "no package holds ${library}")
        endif()
        list(APPEND needed ${CMAKE_MATCH_1})
    elseif(CPACK_IBWATCH_BITS EQUAL 64)
        list(APPEND needed "${library}()(64bit)")
    else()
        list(APPEND needed ${library})
    endif()
endforeach()
list(REMOVE_DUPLICATES needed)
list(JOIN needed ", " needed)
string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", ${needed}")
set(CPACK_RPM_PACKAGE_REQUIRES ${needed})
