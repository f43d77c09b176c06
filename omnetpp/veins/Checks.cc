#include "Checks.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <omnetpp.h>
#include <signal.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <utility>

using namespace omnetpp;

namespace ers_bridge {
namespace {

struct sigaction previousHandler;

bool isInTraciCommand()
{
    void* frames[16];
    const int count = backtrace(frames, 16);
    for (int i = 0; i < count; ++i) {
        Dl_info info;
        if (dladdr(frames[i], &info) && info.dli_sname && std::strstr(info.dli_sname, "TraCICommandInterface"))
            return true;
    }
    return false;
}

void onSegmentationFault(int, siginfo_t* fault, void*)
{
    constexpr std::uintptr_t nullPage = 4096;
    if (reinterpret_cast<std::uintptr_t>(fault->si_addr) < nullPage) {
        const bool certain = isInTraciCommand();
        const cModule* module = getSimulation()->getContextModule();
        std::fflush(stdout);
        std::fprintf(stderr,
                     "<!> Error: %s %s. The vehicles come from ers_bridge and not from SUMO, so traci and traciVehicle "
                     "are null. Remove the command, and steer the vehicle in ROS. See docs/guides/veins.md\n",
                     module ? module->getNedTypeAndFullPath().c_str() : "A module",
                     certain ? "has sent a TraCI command" : "has used a null pointer, perhaps for a TraCI command");
        if (certain)
            _exit(1);
    }
    sigaction(SIGSEGV, &previousHandler, nullptr);  // on return the fault repeats, for a core dump or a debugger
}

}  // namespace

void requirePicoseconds()
{
    if (SimTime::getScaleExp() != SIMTIME_PS)
        throw cRuntimeError("Veins needs simtime-resolution = ps, which is the default. With any other, its "
                            "802.11p timing is wrong: at ns, a slot of 13 us lasts 13 ms");
}

void explainTraciCommands()
{
    static bool installed = false;
    if (std::exchange(installed, true))
        return;
    struct sigaction action = {};
    action.sa_sigaction = onSegmentationFault;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, &previousHandler);
}

}  // namespace ers_bridge
