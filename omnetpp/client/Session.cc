#include "Session.h"

#include <cstring>

#include "Fields.h"
#include "TurnFrames.h"

namespace ers_bridge {
namespace {

using namespace fields;

constexpr std::int64_t protocolVersion = 1;
constexpr std::int64_t largestPayload = 65535;

constexpr std::pair<const char*, bool Features::*> featureNames[] = {
    {"packed", &Features::packed},   {"keepalive", &Features::keepalive}, {"summary", &Features::summary},
    {"packets", &Features::packets}, {"exact", &Features::exact},         {"signals", &Features::signals},
};

const char* nameOf(UnsentReason reason)
{
    switch (reason) {
    case UnsentReason::DepartedSender: return "departed_sender";
    case UnsentReason::OutsidePlayground: return "outside_playground";
    case UnsentReason::NoRadio: return "no_radio";
    case UnsentReason::TooLarge: return "too_large";
    case UnsentReason::QueueFull: return "queue_full";
    case UnsentReason::RunEnded: return "run_ended";
    }
    throw std::logic_error("unknown UnsentReason");
}

/// The double nearest to the time, for the first 104 days (2^53 ns).
double seconds(std::int64_t ns)
{
    return static_cast<double>(ns) / 1e9;
}

std::string withReport(Json frame, const RadioReport& report, const Features& features)
{
    for (const Reception& reception : report.receptions) {
        Json entry = {{"id", reception.id}, {"receiver", reception.receiver}, {"time_ns", reception.timeNs}};
        if (reception.rssiDbm && std::isfinite(*reception.rssiDbm))
            entry["rssi_dbm"] = *reception.rssiDbm;
        frame["receptions"].push_back(std::move(entry));
    }
    for (const Unsent& unsent : report.unsent)
        frame["unsent"].push_back({{"id", unsent.id}, {"reason", nameOf(unsent.reason)}});
    if (features.packets && !report.radios.empty())
        frame["radios"] = report.radios;
    return frame.dump();
}

Greeting readGreeting(const Json& frame)
{
    const std::int64_t version = integer(frame, "protocol");
    if (version != protocolVersion)
        throw BadReply("it speaks protocol " + std::to_string(version) + ", and this client " +
                       std::to_string(protocolVersion));
    const double timestep = number(frame, "timestep");
    if (!(timestep >= 1e-9 && timestep <= 1e6))
        refuse("timestep", "between 1 ns and 1,000,000 s");
    Greeting greeting;
    greeting.timestep = timestep;
    for (const Json& offered : listOrNone(frame, "features"))
        for (const auto& [name, member] : featureNames)
            if (asText(offered, "features") == name)
                greeting.offered.*member = true;
    greeting.needsToken = has(frame, "auth");
    if (greeting.needsToken && text(frame, "auth") != "token")
        throw BadReply("it asks for the unknown authentication " + inQuotes(text(frame, "auth")));
    return greeting;
}

double readSize(const Json& info, const char* key)
{
    const double size = numberOrNone(info, key).value_or(0);
    if (size < 0)
        refuse(key, "a size");
    return size;
}

void readSpawns(const Json& frame, bool packed, Roster& roster, Step& step)
{
    const Json& ids = list(frame, "spawned");
    const Json& infos = listOrNone(frame, "spawn_info");
    if (infos.size() != ids.size() && (packed || !infos.empty()))
        throw BadReply("'spawn_info' and 'spawned' differ in length");
    step.spawned.clear();
    for (std::size_t i = 0; i < ids.size(); ++i) {
        Spawn spawn;
        spawn.info.id = asText(ids[i], "spawned");
        if (spawn.info.id.empty())
            throw BadReply("it spawns a vehicle with an empty id");
        std::optional<std::int64_t> handle;
        if (!infos.empty()) {
            const Json& info = infos[i];
            if (text(info, "id") != spawn.info.id)
                throw BadReply("'spawn_info' is not in the order of 'spawned'");
            spawn.info.type = has(info, "type") ? text(info, "type") : "";
            spawn.info.length = readSize(info, "length");
            spawn.info.width = readSize(info, "width");
            spawn.info.height = readSize(info, "height");
            if (packed)
                handle = integer(info, "handle");
        }
        spawn.handle = roster.add(spawn.info.id, handle, ids.size());
        step.spawned.push_back(std::move(spawn));
    }
}

void readTransmissions(const Json& frame, std::int64_t requestNs, Step& step)
{
    for (const Json& entry : listOrNone(frame, "transmissions")) {
        Transmission packet{integer(entry, "id"), text(entry, "sender"), text(entry, "receiver"),
                            integer(entry, "size"), integer(entry, "air_ns")};
        if (packet.size < 0 || packet.size > largestPayload)
            refuse("size", "between 0 and 65535");
        if (const auto priority = integerOrNone(entry, "priority")) {
            if (*priority < 0 || *priority > 7)
                refuse("priority", "between 0 and 7");
            packet.priority = static_cast<int>(*priority);
        }
        packet.powerDbm = numberOrNone(entry, "power_dbm");
        if (packet.airNs < requestNs)
            throw BadReply("packet " + std::to_string(packet.id) + " is to go on air in the past");
        step.transmissions.push_back(std::move(packet));
    }
}

void readResponse(const Json& frame, const Features& features, std::int64_t requestNs, Roster& roster, Step& step)
{
    const double answered = number(frame, "sim_time");
    if (answered != seconds(requestNs))
        throw BadReply("it answers sim_time " + Json(answered).dump() + " when asked for " +
                       Json(seconds(requestNs)).dump());
    step.stampNs = integerOrNone(frame, "stamp_ns");
    step.age = numberOrNone(frame, "age");
    step.lag = numberOrNone(frame, "lag");
    step.finished = flag(frame, "finished");
    step.despawned.clear();
    for (const Json& id : list(frame, "despawned"))
        step.despawned.push_back(roster.remove(asText(id, "despawned")));
    readSpawns(frame, features.packed, roster, step);
    step.transmissions.clear();
    if (features.packets)
        readTransmissions(frame, requestNs, step);
}

void readVehicles(const Json& frame, const Roster& roster, Step& step)
{
    step.poses.clear();
    step.handles.clear();
    for (const Json& vehicle : list(frame, "vehicles")) {
        step.handles.push_back(roster.handleOf(text(vehicle, "id")));
        step.poses.push_back({number(vehicle, "x"), number(vehicle, "y"), number(vehicle, "z"), number(vehicle, "yaw"),
                              number(vehicle, "speed_mps"), 0});
    }
}

void readPacked(std::string_view frame, Step& step)
{
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(Pose) == 48,
                  "the frame is copied as it is into poses and handles");
    std::uint32_t head[2] = {};
    if (frame.size() >= sizeof head)
        std::memcpy(head, frame.data(), sizeof head);
    const std::uint64_t count = head[0];
    if (head[1] != 0 || frame.size() != sizeof head + count * (sizeof(Pose) + sizeof(Handle)))
        throw BadReply("a frame of " + std::to_string(frame.size()) + " bytes does not hold packed poses");
    step.poses.resize(count);
    step.handles.resize(count);
    if (count == 0)
        return;
    const char* poses = frame.data() + sizeof head;
    std::memcpy(step.poses.data(), poses, count * sizeof(Pose));
    std::memcpy(step.handles.data(), poses + count * sizeof(Pose), count * sizeof(Handle));
}

Summary readSummary(const Json& frame)
{
    Summary summary;
    summary.steps = integer(frame, "steps");
    summary.fingerprint = text(frame, "fingerprint");
    if (summary.fingerprint.empty() || summary.fingerprint.find_first_not_of("0123456789abcdef") != std::string::npos)
        refuse("fingerprint", "hexadecimal");
    const Json& packets = at(frame, "packets");
    summary.offered = integerOrNone(packets, "offered").value_or(0);
    summary.sent = integerOrNone(packets, "sent").value_or(0);
    summary.delivered = integerOrNone(packets, "delivered").value_or(0);
    const Json& refused = at(packets, "refused");
    if (refused.is_object())
        for (const auto& entry : refused.items())
            summary.refused[printable(entry.key())] = integer(refused, entry.key().c_str());
    summary.meanRadioLatency = numberOrNone(at(packets, "radio_latency"), "mean");
    summary.meanStepDelay = numberOrNone(at(packets, "step_delay"), "mean");
    return summary;
}

/// Keeps the lines of a traceback apart, and nothing else that steers a terminal.
std::string printableLines(std::string_view message)
{
    std::string result;
    for (std::size_t end; (end = message.find('\n')) != std::string_view::npos; message.remove_prefix(end + 1))
        result += printable(message.substr(0, end)) + '\n';
    return result + printable(message);
}

/// Packed poses have zeros in bytes 4 to 7, which JSON never has. An ERROR may come in their place.
bool looksLikeJson(std::string_view frame)
{
    return frame.size() > 4 && frame[0] == '{' && frame[4] != '\0';
}

}  // namespace

Session::Event Session::receive(std::string_view bytes)
{
    const State state = std::exchange(state_, State::Closed);  // stays so if anything throws
    if (state == State::AwaitPoses && !looksLikeJson(bytes)) {
        readPacked(bytes, step_);
        roster_.check(step_);
        state_ = features_.exact ? State::AwaitGrant : State::Idle;
        return Event::Step;
    }

    const Json frame = parse(bytes);
    const std::string& type = text(frame, "type");
    if (type == "ERROR")
        throw BridgeError(printable(text(frame, "code")), printableLines(text(frame, "message")));
    if (type == "INIT" && state == State::AwaitInit) {
        greeting_ = readGreeting(frame);
        state_ = State::Greeted;
        return Event::Greeting;
    }
    const bool inTurn = features_.exact && (state == State::AwaitResponse || state == State::AwaitGrant);
    if (type == "GRANT" && inTurn) {
        readGrant(frame, requestNs_, grant_);
        state_ = State::Idle;
        return Event::Grant;
    }
    if (type == "WAIT" && features_.keepalive &&
        (inTurn || state == State::AwaitResponse || state == State::AwaitSummary)) {
        waitReason_ = has(frame, "reason") ? printable(text(frame, "reason")) : "";
        state_ = state;
        return Event::Wait;
    }
    if (type == "STEP_RESPONSE" && state == State::AwaitResponse) {
        readResponse(frame, features_, requestNs_, roster_, step_);
        if (features_.packed) {
            state_ = State::AwaitPoses;
            return Event::Partial;
        }
        readVehicles(frame, roster_, step_);
        roster_.check(step_);
        state_ = features_.exact ? State::AwaitGrant : State::Idle;
        return Event::Step;
    }
    if (type == "SIGNALS" && state == State::AwaitSignals) {
        signals_ = readRows<Signal>(frame, "signals");
        state_ = State::Idle;
        return Event::Signals;
    }
    if (type == "SUMMARY" && state == State::AwaitSummary) {
        summary_ = readSummary(frame);
        return Event::Summary;
    }
    throw BadReply("a frame of type " + inQuotes(type) + " came out of turn");
}

std::string Session::acknowledge(const Features& taken, std::optional<std::int64_t> seed, const std::string& token,
                                 const std::optional<RunName>& run, const ExactTiming& timing)
{
    advance(State::Greeted, State::Idle);
    features_ = taken;
    Json frame = {{"type", "INIT_ACK"}};
    for (const auto& [name, member] : featureNames)
        if (taken.*member)
            frame["features"].push_back(name);
    if (seed)
        frame["seed"] = *seed;
    if (run)
        frame["run"] = {{"config", printable(run->config)}, {"number", run->number}, {"count", run->count}};
    if (taken.exact)
        frame["stack_delay_ns"] = timing.stackDelayNs;
    if (taken.exact && timing.edgeSpreadNs >= 0)
        frame["edge_spread_ns"] = timing.edgeSpreadNs;
    if (greeting_.needsToken)
        frame["token"] = token;
    try {
        return frame.dump();
    }
    catch (const Json::type_error&) {  // its message would quote a byte of the token
        throw Error("the token is not UTF-8 text; use the same text as the bridge");
    }
}

std::string Session::request(std::int64_t simTimeNs, const RadioReport& report)
{
    advance(State::Idle, State::AwaitResponse);
    requestNs_ = simTimeNs;
    return withReport({{"type", "STEP_REQUEST"}, {"sim_time", seconds(simTimeNs)}}, report, features_);
}

std::string Session::close(const RadioReport& report)
{
    advance(State::Idle, State::AwaitSummary);
    return withReport({{"type", "CLOSE"}}, report, features_);
}

std::string Session::turn(std::int64_t timeNs, const Outcomes& outcomes)
{
    advance(State::Idle, State::AwaitResponse);
    requestNs_ = timeNs;
    return withOutcomes({{"type", "TURN"}, {"time_ns", timeNs}}, outcomes);
}

std::string Session::askSignals(const SignalRequest& request)
{
    if (!features_.signals)
        throw Error("this bridge has no channel to ask. Only `ers-bridge run --radio veins` and `--radio inet` have");
    advance(State::Idle, State::AwaitSignals);
    Json frame = {
        {"type", "FRAME"}, {"frame", request.frame}, {"sender", request.sender}, {"power_dbm", request.powerDbm}};
    if (request.others)
        frame["others"] = *request.others;
    return frame.dump();
}

std::string Session::closeTurns(const Outcomes& outcomes)
{
    advance(State::Idle, State::AwaitSummary);
    return withOutcomes({{"type", "CLOSE"}}, outcomes);
}

void Session::advance(State from, State to)
{
    if (state_ != from)
        throw Error("the session cannot send now: it awaits a frame, has failed or is closed");
    state_ = to;
}

}  // namespace ers_bridge
