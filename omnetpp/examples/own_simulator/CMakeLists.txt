cmake_minimum_required(VERSION 3.16)
project(own_simulator LANGUAGES CXX)

find_package(ers_bridge REQUIRED)
add_executable(own_simulator own_simulator.cc)
target_link_libraries(own_simulator PRIVATE ers_bridge::client)
