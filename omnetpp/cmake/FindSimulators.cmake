# Looks for OMNeT++ on PATH, and for the frameworks in VEINS_ROOT, INET_ROOT and SIMU5G_ROOT. Nothing is cached, so
# configuring again follows the environment. For each that is found and built, it defines an imported target:
#
#   OMNeT::sim      with OMNETPP_RUN, the path of opp_run
#   Veins::veins    with VEINS_FOLDER
#   INET::inet      with INET_FOLDER
#   Simu5G::simu5g  with SIMU5G_FOLDER
#
# OMNETPP_SUFFIX ("" or "_dbg") picks the libraries.

function(ers_bridge_import target library includes)
  add_library(${target} SHARED IMPORTED)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION "${library}"
    IMPORTED_NO_SONAME TRUE
    INTERFACE_INCLUDE_DIRECTORIES "${includes}")  # those of imported targets count as SYSTEM
endfunction()

set(OMNETPP_RUN "")
set(VEINS_FOLDER "")
set(INET_FOLDER "")
set(SIMU5G_FOLDER "")

find_program(opp_run_on_path "opp_run${OMNETPP_SUFFIX}" PATHS ENV PATH NO_DEFAULT_PATH)
set(opp_run "${opp_run_on_path}")
unset(opp_run_on_path CACHE)
if(NOT opp_run)
  if(ERS_BRIDGE_DEBUG)
    message(FATAL_ERROR "ERS_BRIDGE_DEBUG needs opp_run_dbg on PATH. Build OMNeT++ with `make MODE=debug`.")
  endif()
  message(STATUS "ers_bridge: opp_run is not on PATH, so only the client is built")
  return()
endif()

get_filename_component(opp_run "${opp_run}" REALPATH)
get_filename_component(omnetpp_folder "${opp_run}/../.." ABSOLUTE)
set(omnetpp_library "${omnetpp_folder}/lib/liboppsim${OMNETPP_SUFFIX}.so")
if(NOT EXISTS "${omnetpp_library}" OR NOT EXISTS "${omnetpp_folder}/include/omnetpp/cvaluemap.h")
  message(WARNING "ers_bridge: ${omnetpp_folder} is not a built OMNeT++ 6 with shared libraries, so only "
    "the client is built. Put the bin folder of one first on PATH.")
  return()
endif()
set(OMNETPP_RUN "${opp_run}")
ers_bridge_import(OMNeT::sim "${omnetpp_library}" "${omnetpp_folder}/include")
message(STATUS "ers_bridge: OMNeT++ is in ${omnetpp_folder}")

function(ers_bridge_find_framework name target library)
  string(TOUPPER "${name}" prefix)
  if("$ENV{${prefix}_ROOT}" STREQUAL "")
    message(STATUS "ers_bridge: ${prefix}_ROOT is not set, so the ${name} modules are not built")
    return()
  endif()
  get_filename_component(folder "$ENV{${prefix}_ROOT}" ABSOLUTE)
  set(path "${folder}/src/lib${library}${OMNETPP_SUFFIX}.so")
  if(NOT EXISTS "${path}")
    message(WARNING "ers_bridge: ${path} is missing, so the ${name} modules are not built. "
      "Build ${name}, or correct ${prefix}_ROOT.")
    return()
  endif()
  set(${prefix}_FOLDER "${folder}" PARENT_SCOPE)
  ers_bridge_import(${target} "${path}" "${folder}/src")
  message(STATUS "ers_bridge: ${name} is in ${folder}")
endfunction()

ers_bridge_find_framework(Veins Veins::veins veins)
ers_bridge_find_framework(INET INET::inet INET)
if(TARGET INET::inet)
  ers_bridge_find_framework(Simu5G Simu5G::simu5g simu5g)
endif()
