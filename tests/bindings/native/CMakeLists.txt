cmake_minimum_required(VERSION 3.20)
project(tests C CXX)
find_package(sendtable REQUIRED)
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)

function(program name library language schema)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} sendtable::${library})
  target_compile_definitions(${name} PRIVATE SCHEMA_H="${schema}.h" SCHEMA_HPP="${schema}.hpp")
  sendtable_generate(${name} SCHEMA ../schemas/${schema}.toml LANGUAGE ${language})
endfunction()

program(c static c conformance client.c)
program(c_behind shared c behind client.c)
program(misuse shared c conformance misuse.c)
program(cpp static cpp conformance scenario.cpp)
program(cpp_behind shared cpp behind scenario.cpp)
target_compile_definitions(cpp_behind PRIVATE CLIENT_ONLY)
program(frame static cpp frame frame.cpp)

# On what a release generated. The C program has that release's sendtable.h too.
add_executable(c_released client.c)
add_executable(cpp_released scenario.cpp)
foreach(language c cpp)
  target_link_libraries(${language}_released sendtable::shared)
  target_include_directories(${language}_released BEFORE PRIVATE ../released/${language})
  target_compile_definitions(${language}_released
    PRIVATE CLIENT_ONLY SCHEMA_H="conformance.h" SCHEMA_HPP="conformance.hpp")
endforeach()

# With GNU's dialects, which define more macros.
program(awkward shared cpp clashing awkward.cpp awkward.c)
sendtable_generate(awkward SCHEMA ../schemas/clashing.toml LANGUAGE c)
foreach(schema awkward everything blending market)
  sendtable_generate(awkward SCHEMA ../../codec/schemas/${schema}.toml LANGUAGE c)
  sendtable_generate(awkward SCHEMA ../../codec/schemas/${schema}.toml LANGUAGE cpp)
endforeach()
set_target_properties(awkward PROPERTIES C_EXTENSIONS ON CXX_EXTENSIONS ON)

# The linter has seen these sources.
set_target_properties(c_behind cpp_behind c_released cpp_released
  PROPERTIES C_CLANG_TIDY "" CXX_CLANG_TIDY "")
