# The C++ side: the client always, the modules where OMNeT++ is found, and each framework's folder where that is too.
# This folder builds alone as well as inside the ROS package.
cmake_minimum_required(VERSION 3.16)
project(ers_bridge_omnetpp LANGUAGES CXX)

option(ERS_BRIDGE_DEBUG "Build with assertions, against the _dbg libraries of OMNeT++ and the frameworks" OFF)
option(ERS_BRIDGE_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN;$ORIGIN/..")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# Our libraries find each other first, also when a sourced workspace has others in LD_LIBRARY_PATH.
add_link_options(LINKER:--disable-new-dtags)
# Without fused multiply-add, a run gives the same fingerprint on every processor.
add_compile_options(-Wall -Wextra -ffp-contract=off)
if(ERS_BRIDGE_WERROR)
  add_compile_options(-Werror)
endif()
if(ERS_BRIDGE_DEBUG)
  set(OMNETPP_SUFFIX "_dbg")
  add_compile_options(-O0 -g -UNDEBUG)
else()
  set(OMNETPP_SUFFIX "")
  add_compile_options($<$<CONFIG:>:-O2> -DNDEBUG)
endif()

find_package(nlohmann_json 3.7 QUIET)
if(NOT nlohmann_json_FOUND)
  message(FATAL_ERROR "nlohmann-json is missing. Install it: sudo apt install nlohmann-json3-dev")
endif()
include("${CMAKE_CURRENT_SOURCE_DIR}/cmake/FindSimulators.cmake")

function(ers_bridge_library name folder)
  file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cc")
  add_library(${name} SHARED ${sources})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME "${name}${OMNETPP_SUFFIX}")
  install(TARGETS ${name} ${ARGN} LIBRARY DESTINATION lib)
endfunction()

# A wrapper finds its libraries and NED files from its own folder, $here.
function(ers_bridge_wrapper name)
  set(WRAPPER_LIBRARIES "$here")
  set(WRAPPER_SOURCES "${CMAKE_CURRENT_SOURCE_DIR}")
  configure_file(cmake/${name}.in ${name} @ONLY)
  set(WRAPPER_LIBRARIES "$here/..")
  set(WRAPPER_SOURCES "$here/../../share/ers_bridge/omnetpp")
  configure_file(cmake/${name}.in installed/${name} @ONLY)
  install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/installed/${name}" DESTINATION lib/ers_bridge)
endfunction()

# Other projects link to it as ers_bridge::client, after find_package(ers_bridge) or add_subdirectory().
ers_bridge_library(ers_bridge_client client EXPORT client)
add_library(ers_bridge::client ALIAS ers_bridge_client)
set_target_properties(ers_bridge_client PROPERTIES EXPORT_NAME client)
target_link_libraries(ers_bridge_client PRIVATE nlohmann_json::nlohmann_json)
target_compile_features(ers_bridge_client PUBLIC cxx_std_17)
target_include_directories(ers_bridge_client INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>" $<INSTALL_INTERFACE:share/ers_bridge/omnetpp>)
set(config ers_bridgeConfig.cmake)
if(CMAKE_PROJECT_NAME STREQUAL "ers_bridge")
  set(config client.cmake)  # in the ROS package, ament writes the config, which includes this
endif()
install(EXPORT client NAMESPACE ers_bridge:: FILE ${config} DESTINATION share/ers_bridge/cmake)

add_executable(step_client tools/step_client.cc)
target_link_libraries(step_client PRIVATE ers_bridge_client)
install(TARGETS step_client RUNTIME DESTINATION lib/ers_bridge)

if(TARGET OMNeT::sim)
  ers_bridge_library(ers_bridge_omnetpp modules)
  target_link_libraries(ers_bridge_omnetpp PUBLIC ers_bridge_client OMNeT::sim)
  ers_bridge_wrapper(run_omnetpp)
endif()

if(TARGET Veins::veins)
  ers_bridge_library(ers_bridge_veins veins)
  target_link_libraries(ers_bridge_veins PUBLIC ers_bridge_omnetpp Veins::veins PRIVATE ${CMAKE_DL_LIBS})
endif()

if(TARGET INET::inet)
  ers_bridge_library(ers_bridge_inet inet)
  target_link_libraries(ers_bridge_inet PUBLIC ers_bridge_omnetpp INET::inet)
  ers_bridge_wrapper(run_inet)
endif()

if(TARGET Simu5G::simu5g)
  ers_bridge_library(ers_bridge_simu5g simu5g)
  target_link_libraries(ers_bridge_simu5g PUBLIC ers_bridge_inet Simu5G::simu5g)
endif()

install(FILES "${CMAKE_CURRENT_SOURCE_DIR}/CMakeLists.txt" DESTINATION share/ers_bridge/omnetpp)
foreach(folder client cmake examples inet modules simu5g tools veins)
  install(DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/${folder}" DESTINATION share/ers_bridge/omnetpp
    PATTERN "results" EXCLUDE)
endforeach()
