#include "PoseTrace.h"

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "../client/Text.h"

namespace ers_bridge {

PoseTrace::PoseTrace(const std::string& path) : path_(path), file_(nullptr, std::fclose)
{
    std::error_code ignored;  // if it matters, fopen fails too
    std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
    file_.reset(std::fopen(path.c_str(), "w"));
    if (!file_)
        fail();
    std::fputs("sim_time,stamp_ns,id,module,x,y,z,yaw,speed\n", file_.get());
    flush();
}

void PoseTrace::beginStep(omnetpp::simtime_t time, std::optional<std::int64_t> stampNs)
{
    stepColumns_ = time.str() + ',' + (stampNs ? std::to_string(*stampNs) : "") + ',';
    stepIsEmpty_ = true;
}

void PoseTrace::add(const std::string& id, const omnetpp::cModule& module, const Pose& pose)
{
    const std::string text = stepColumns_ + csvField(id);
    std::fwrite(text.data(), 1, text.size(), file_.get());
    std::fprintf(file_.get(), ",%s,%.17g,%.17g,%.17g,%.17g,%.17g\n", module.getFullName(), pose.x, pose.y, pose.z,
                 pose.yaw, pose.speed);
    stepIsEmpty_ = false;
}

void PoseTrace::endStep()
{
    if (stepIsEmpty_)
        std::fprintf(file_.get(), "%s,,,,,,\n", stepColumns_.c_str());
    flush();
}

void PoseTrace::flush()
{
    if (std::fflush(file_.get()) != 0 || std::ferror(file_.get()))
        fail();
}

void PoseTrace::fail() const
{
    throw omnetpp::cRuntimeError("Cannot write the pose trace %s: %s. Make room, or change poseTraceFile",
                                 inQuotes(path_).c_str(), std::strerror(errno));
}

}  // namespace ers_bridge
