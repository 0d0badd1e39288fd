# One program for each tests/fuzz/fuzz_*.c. With fuzzer-no-link among the sanitizers, which needs
# clang, they are libFuzzer's. Otherwise they only replay the files that they are given.
file(GLOB fuzz_targets CONFIGURE_DEPENDS tests/fuzz/fuzz_*.c)
file(GLOB fuzz_rig CONFIGURE_DEPENDS tests/fuzz/rig/*.c tests/unit/scratch.c tests/unit/scripted*.c
     tests/unit/phy_rig.c)
if(NOT IBWATCH_SNMP)
    list(FILTER fuzz_targets EXCLUDE REGEX "fuzz_snmp\\.c$")
endif()

add_library(fuzz-rig OBJECT EXCLUDE_FROM_ALL ${fuzz_rig})
target_link_libraries(fuzz-rig exporter)
if(IBWATCH_SANITIZE MATCHES fuzzer)
    # The rig's own branches would only slow the search down and lead it astray.
    target_compile_options(fuzz-rig PRIVATE -fno-sanitize=fuzzer-no-link)
    set(fuzz_main -fsanitize=fuzzer)
else()
    add_library(fuzz-replay OBJECT EXCLUDE_FROM_ALL tests/fuzz/replay.c)
    set(fuzz_main fuzz-replay)
endif()

foreach(source ${fuzz_targets})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} fuzz-rig exporter ${fuzz_main})
    if(NOT IBWATCH_SANITIZE)
        set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()
endforeach()

# These stand between the program and the world: the linker sends calls of NAME to __wrap_NAME.
target_link_options(fuzz_reply PRIVATE LINKER:--wrap=client_get,--wrap=file_write_all)
target_link_options(fuzz_umad PRIVATE LINKER:--wrap=file_read,--wrap=names_read_folder)
target_compile_definitions(fuzz_http PRIVATE
                           SERVED_BUNDLE="${PROJECT_SOURCE_DIR}/tests/fuzz/corpus/bundle/fabric")
