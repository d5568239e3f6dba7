cmake_minimum_required(VERSION 3.20)
project(chat CXX)
find_package(sendtable REQUIRED)

add_executable(chat main.cpp)
target_link_libraries(chat sendtable::static)
sendtable_generate(chat SCHEMA ../chat/chat.toml LANGUAGE cpp)
