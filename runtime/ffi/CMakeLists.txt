# Builds the C library and the `sendtable` command with Cargo, and installs them as a CMake package.
cmake_minimum_required(VERSION 3.20)

file(STRINGS ../../Cargo.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(sendtable VERSION ${version} LANGUAGES C)

set(SENDTABLE_PROFILE release CACHE STRING "Cargo's profile")
set(SENDTABLE_TARGET_DIR "${CMAKE_BINARY_DIR}/target" CACHE PATH "Cargo's target folder")
find_program(CARGO cargo REQUIRED)

add_custom_target(cargo ALL
  COMMAND "${CARGO}" build --locked -p sendtable-ffi -p sendtable-cli
          --profile "${SENDTABLE_PROFILE}" --target-dir "${SENDTABLE_TARGET_DIR}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)

string(REGEX REPLACE "^dev$" debug built "${SENDTABLE_PROFILE}")
set(built "${SENDTABLE_TARGET_DIR}/${built}")
set(command sendtable${CMAKE_EXECUTABLE_SUFFIX})
set(static ${CMAKE_STATIC_LIBRARY_PREFIX}sendtable_ffi${CMAKE_STATIC_LIBRARY_SUFFIX})
if(WIN32)
  set(shared sendtable_ffi.dll)
  set(import ${CMAKE_IMPORT_LIBRARY_PREFIX}sendtable_ffi.dll${CMAKE_STATIC_LIBRARY_SUFFIX})
  install(FILES "${built}/${import}" DESTINATION lib)
else()
  set(shared libsendtable_ffi${CMAKE_SHARED_LIBRARY_SUFFIX})
endif()

include(CMakePackageConfigHelpers)
configure_package_config_file(cmake/sendtableConfig.cmake.in sendtableConfig.cmake
  INSTALL_DESTINATION lib/cmake/sendtable)
write_basic_package_version_file(sendtableConfigVersion.cmake COMPATIBILITY SameMinorVersion)

install(PROGRAMS "${built}/${command}" DESTINATION bin)
install(FILES "${built}/${static}" "${built}/${shared}" DESTINATION lib)
install(DIRECTORY include DESTINATION .)
install(FILES ../../LICENSE-APACHE ../../LICENSE-MIT DESTINATION share/doc/sendtable)
install(FILES "${PROJECT_BINARY_DIR}/sendtableConfig.cmake"
              "${PROJECT_BINARY_DIR}/sendtableConfigVersion.cmake"
  DESTINATION lib/cmake/sendtable)
