cmake_minimum_required(VERSION 3.16)
project(ibwatch VERSION 0.2.0 LANGUAGES C)

option(IBWATCH_SNMP "Serve SNMP, which needs net-snmp" ON)
option(IBWATCH_TESTS "Build the unit tests, which need check" OFF)
option(IBWATCH_WERROR "Treat warnings as errors" OFF)
set(IBWATCH_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
# Without NDEBUG: the assertions are cheap, and guard against our own faults only.
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-std=gnu17 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -fstack-protector-strong)
add_compile_definitions(_GNU_SOURCE IBWATCH_VERSION="${PROJECT_VERSION}")
add_link_options(LINKER:--as-needed LINKER:-z,relro,-z,now)
include_directories(${PROJECT_SOURCE_DIR})
if(IBWATCH_WERROR)
    add_compile_options(-Werror)
endif()
if(IBWATCH_SANITIZE)
    # With -O1, the build takes a third less time.
    add_compile_options(-O1 -fsanitize=${IBWATCH_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${IBWATCH_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(RDMA REQUIRED IMPORTED_TARGET libibumad libibmad)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.24)
pkg_check_modules(CURL REQUIRED libcurl>=7.66)
pkg_check_modules(VERBS REQUIRED libibverbs>=1.8)
pkg_check_modules(SERVING REQUIRED IMPORTED_TARGET libmicrohttpd gnutls libconfig zlib libxcrypt)
# libcsv has no pkg-config file.
find_library(CSV csv)
find_path(CSV_INCLUDE_DIR csv.h)
if(NOT CSV OR NOT CSV_INCLUDE_DIR)
    message(FATAL_ERROR "libcsv's development files are missing (Debian: libcsv-dev).")
endif()
if(IBWATCH_SNMP)
    # net-snmp's pkg-config file would add its MIB modules, libsensors and libpci.
    find_library(NETSNMP_AGENT netsnmpagent)
    find_library(NETSNMP netsnmp)
    if(NOT NETSNMP_AGENT OR NOT NETSNMP)
        message(FATAL_ERROR "net-snmp's development files are missing (Debian: libsnmp-dev). "
                            "-DIBWATCH_SNMP=OFF builds without them.")
    endif()
    set(netsnmp ${NETSNMP} ${NETSNMP_AGENT})
    set(left_out "exporter/main|snmp/subagent_off")
else()
    set(left_out "exporter/main|snmp/(handler|netsnmp|notifier|subagent)")
endif()

# Includes run one way: exporter -> snmp -> alerts -> collectors.
function(add_layer name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
    list(FILTER sources EXCLUDE REGEX "/(${left_out})\\.c$")
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

add_layer(collectors PkgConfig::RDMA PkgConfig::JANSSON ${CSV} Threads::Threads ${CMAKE_DL_LIBS} m)
target_include_directories(collectors PRIVATE ${CSV_INCLUDE_DIR})
add_layer(alerts collectors PkgConfig::SQLITE)
add_layer(snmp alerts)
add_layer(exporter snmp PkgConfig::SERVING)
include(cmake/loaded_libraries.cmake)

file(GLOB page CONFIGURE_DEPENDS exporter/page/*.html exporter/page/*.css exporter/page/*.js
     exporter/page/*.svg)
string(REPLACE ";" "," page_list "${page}")
add_custom_command(OUTPUT page_files.c DEPENDS ${page} cmake/embed.cmake VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DFILES=${page_list} -DOUTPUT=page_files.c
                           -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
target_sources(exporter PRIVATE page_files.c)

add_executable(ibwatch exporter/main.c)
target_link_libraries(ibwatch exporter)

file(GLOB generators CONFIGURE_DEPENDS docs/generate/*.c)
add_executable(ibwatch-reference ${generators})
target_link_libraries(ibwatch-reference exporter)
add_custom_target(docs COMMAND ibwatch-reference ${PROJECT_SOURCE_DIR})

add_executable(mad-ceiling EXCLUDE_FROM_ALL tests/bench/mad_ceiling.c)
target_link_libraries(mad-ceiling collectors)

add_executable(empty-subagent EXCLUDE_FROM_ALL tests/bench/empty_subagent.c)
target_link_libraries(empty-subagent ${netsnmp})

# The demo and the tests preload it into other programs too, so it is never sanitized.
file(GLOB responder_sources CONFIGURE_DEPENDS deploy/responder/*.c)
add_library(responder MODULE ${responder_sources})
set_target_properties(responder PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
target_compile_options(responder PRIVATE -fno-sanitize=all)
target_link_options(responder PRIVATE -fno-sanitize=all)
target_link_libraries(responder PkgConfig::RDMA Threads::Threads ${CMAKE_DL_LIBS})

if(IBWATCH_TESTS)
    pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)
    file(GLOB unit_sources CONFIGURE_DEPENDS tests/unit/*.c)
    add_executable(unit-tests ${unit_sources})
    target_link_libraries(unit-tests exporter PkgConfig::CHECK)
    add_executable(alert-replay tests/rigs/alert_replay.c tests/rigs/replay_topology.c)
    target_link_libraries(alert-replay exporter)
    include(cmake/fuzz.cmake)
endif()

include(cmake/install.cmake)
include(cmake/packages.cmake)
