// Feeds Session damaged conversations. It may refuse them only with an ers_bridge::Error, and a step
// that it accepts must be safe to apply.
//
//   fuzz_session SEED COUNT    COUNT seeded mutations of valid conversations
//   fuzz_session FOLDER        writes those conversations there, as a corpus for libFuzzer
//
// With -DLIBFUZZER and clang's -fsanitize=fuzzer, it is a libFuzzer target that takes frames parted
// by line feeds, after one byte of feature bits.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <random>
#include <set>

#include "Errors.h"
#include "Session.h"

using namespace ers_bridge;
using Frames = std::vector<std::string>;

namespace {

void expect(bool condition, const char* what)
{
    if (!condition) {
        std::fprintf(stderr, "accepted a step in which %s\n", what);
        std::abort();
    }
}

/// Applies a step as the manager does, with books of its own.
void apply(const Step& step, std::int64_t timeNs, std::set<Handle>& present)
{
    for (const Handle handle : step.despawned)
        expect(present.erase(handle) == 1, "a stranger despawns");
    for (const Spawn& spawn : step.spawned)
        expect(present.insert(spawn.handle).second && spawn.handle < 1'000'000, "a handle is taken or huge");
    expect(step.poses.size() == present.size() && step.handles.size() == present.size() &&
               std::set<Handle>(step.handles.begin(), step.handles.end()) == present,
           "the poses are not those of everyone present");
    for (const Pose& pose : step.poses)
        for (const double value : {pose.x, pose.y, pose.z, pose.yaw, pose.speed, pose.yawRate})
            expect(std::isfinite(value), "a pose is not finite");
    for (const Transmission& packet : step.transmissions)
        expect(packet.airNs >= timeNs && packet.size >= 0, "a packet is in the past or of negative size");
}

/// Whether the frames make a whole session of three steps.
bool converse(const Frames& frames, const Features& features)
{
    Session session;
    std::set<Handle> present;
    std::int64_t timeNs = 0;
    try {
        for (const std::string& frame : frames) {
            const std::vector<char> exact(frame.begin(), frame.end());  // so that ASan sees an overrun
            switch (session.receive({exact.data(), exact.size()})) {
            case Session::Event::Greeting:
                session.acknowledge(features, 1, "token");
                session.request(timeNs, {});
                break;
            case Session::Event::Step:
                apply(session.step(), timeNs, present);
                timeNs += 100'000'000;
                if (timeNs < 300'000'000)
                    session.request(timeNs, {});
                else
                    session.close({});
                break;
            case Session::Event::Summary: return true;
            default: break;
            }
        }
    }
    catch (const Error&) {
    }
    return false;
}

}  // namespace

#ifdef LIBFUZZER

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size)
{
    Frames frames(1);
    for (std::size_t i = 1; i < size; ++i)
        data[i] == '\n' ? frames.push_back("") : frames.back().push_back(data[i]);
    if (size > 0)
        converse(frames, {(data[0] & 1) != 0, (data[0] & 2) != 0, true, (data[0] & 4) != 0});
    return 0;
}

#else

namespace {

std::string packedPoses(const std::vector<Handle>& handles)
{
    const std::uint32_t head[2] = {static_cast<std::uint32_t>(handles.size()), 0};
    const std::vector<Pose> poses(handles.size(), {1e308, -2, 0, 0.5, 3, 0});
    std::string frame(reinterpret_cast<const char*>(head), sizeof head);
    frame.append(reinterpret_cast<const char*>(poses.data()), poses.size() * sizeof(Pose));
    return frame.append(reinterpret_cast<const char*>(handles.data()), handles.size() * sizeof(Handle));
}

Frames conversation(bool packed)
{
    Frames frames = {R"({"type":"INIT","timestep":0.1,"protocol":1,"features":["packed"],"auth":"token"})"};
    const auto addStep = [&](const std::string& keys, const std::map<Handle, std::string>& present) {
        std::string vehicles;
        std::vector<Handle> handles;
        for (const auto& [handle, id] : present) {
            vehicles += R"(,{"id":")" + id + R"(","x":1.5,"y":-2,"z":0,"yaw":0.5,"speed_mps":3})";
            handles.push_back(handle);
        }
        const std::string rest = packed ? "}" : R"(,"vehicles":[)" + vehicles.substr(1) + "]}";
        frames.push_back(R"({"type":"STEP_RESPONSE",)" + keys + rest);
        if (packed)
            frames.push_back(packedPoses(handles));
    };
    addStep(R"("sim_time":0,"stamp_ns":17,"age":0.0,"despawned":[],"spawned":["a","b"],"spawn_info":[)"
            R"({"id":"a","type":"bus","length":12,"width":2.5,"height":3,"handle":0},{"id":"b","handle":1}])",
            {{0, "a"}, {1, "b"}});
    frames.push_back(R"({"type":"WAIT","reason":"slow"})");
    addStep(R"("sim_time":0.1,"lag":0.2,"despawned":["a"],"spawned":["c"],"spawn_info":[{"id":"c","handle":2}],)"
            R"("transmissions":[{"id":7,"sender":"b","receiver":"","size":200,"air_ns":134000000}])",
            {{1, "b"}, {2, "c"}});
    addStep(R"("sim_time":0.2,"finished":true,"despawned":["b"],"spawned":["b"],)"
            R"("spawn_info":[{"id":"b","handle":0}])",
            {{0, "b"}, {2, "c"}});
    frames.push_back(R"({"type":"SUMMARY","steps":3,"fingerprint":"5f0c","packets":{"offered":2,"sent":1,)"
                     R"("delivered":1,"refused":{"run_ended":1},"radio_latency":{"mean":0.1},"step_delay":null}})");
    return frames;
}

void mutate(Frames& frames, std::mt19937_64& random)
{
    static const Frames values = {"null",
                                  "true",
                                  "[]",
                                  "{}",
                                  "[[]]",
                                  "[1]",
                                  R"("")",
                                  R"("a")",
                                  R"("b")",
                                  R"(["c"])",
                                  R"("\ud800")",
                                  R"("\u0000")",
                                  "0",
                                  "1",
                                  "2",
                                  "-1",
                                  "0.5",
                                  "1e308",
                                  "1e999",
                                  "4294967296",
                                  "9223372036854775808",
                                  "-9223372036854775808",
                                  std::string(50, '['),
                                  R"({"type":"ERROR","code":"x","message":"y\nz"})"};
    const auto below = [&](std::size_t limit) { return limit == 0 ? 0 : random() % limit; };
    std::string& frame = frames[below(frames.size())];
    const std::size_t at = below(frame.size());
    switch (below(8)) {
    case 0: frame.resize(at); break;
    case 1: frame.erase(at, below(12)); break;
    case 2: frame.replace(at, 1, 1, static_cast<char>(random())); break;
    case 3: frame.replace(at, 1, 1, "\x00\x01\x02\x7f\xff"[below(5)]); break;
    case 4: frame = below(2) ? frames[below(frames.size())] : values[below(values.size())]; break;
    default:  // another value keeps the JSON whole, and so gets past the parser
        if (const std::size_t colon = frame.find(':', at); colon != std::string::npos) {
            const bool flatList = frame[colon + 1] == '[';
            const std::size_t end = flatList ? frame.find(']', colon) + 1 : frame.find_first_of(",}", colon);
            frame.replace(colon + 1, end - colon - 1, values[below(values.size())]);
        }
    }
}

bool writeCorpus(const std::string& folder)
{
    for (const bool packed : {false, true}) {
        std::ofstream file(folder + (packed ? "/packed" : "/json"), std::ios::binary);
        file << static_cast<char>(6 + packed);
        for (const std::string& frame : conversation(packed))
            file << frame << '\n';
        if (!file.flush())
            return false;
    }
    return true;
}

}  // namespace

int main(int argc, char** argv)
{
    if (argc == 2 && writeCorpus(argv[1]))
        return 0;
    if (argc != 3) {
        std::fputs("usage: fuzz_session SEED COUNT | fuzz_session FOLDER\n", stderr);
        return 2;
    }
    std::mt19937_64 random(std::stoull(argv[1]));
    const long count = std::stol(argv[2]);
    long completed = 0;
    for (long i = 0; i < count; ++i) {
        const Features features{i % 2 == 0, true, true, true};
        Frames frames = conversation(features.packed);
        if (i < 2 && !converse(frames, features)) {
            std::fputs("an undamaged conversation is refused\n", stderr);
            return 1;
        }
        for (auto left = 1 + random() % 3; left > 0; --left)
            mutate(frames, random);
        completed += converse(frames, features);
    }
    std::printf("completed=%ld refused=%ld\n", completed, count - completed);
}

#endif
