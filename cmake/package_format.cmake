# cpack reads this once for each format: it gets everything, and then the component of its name.
set(CPACK_INSTALL_CMAKE_PROJECTS "${CPACK_IBWATCH_BUILD};ibwatch;ALL;/"
                                 "${CPACK_IBWATCH_BUILD};ibwatch;${CPACK_GENERATOR};/")
