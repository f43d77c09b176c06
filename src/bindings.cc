// The module ers_bridge._native. Tables cross as bytes, so it works with every version of NumPy.
// Parameter sets cross as Python objects, whose attributes are read by name.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "channel/channel.h"
#include "metrics/link_ages.h"
#include "metrics/pair_bins.h"
#include "scan.h"
#include "sidelink/sidelink.h"
#include "wifi/wifi.h"

namespace py = pybind11;
using namespace ers_bridge;

namespace {

template <typename Row>
std::vector<Row> rowsOf(std::string_view bytes)
{
    if (bytes.size() % sizeof(Row) != 0)
        throw py::value_error("the bytes are no whole number of rows");
    std::vector<Row> rows(bytes.size() / sizeof(Row));
    std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(rows.data()));
    return rows;
}

/// Empties the rows, and keeps their memory for the next turn.
template <typename Row>
py::bytes takeBytes(std::vector<Row>& rows)
{
    py::bytes bytes(reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(Row));
    rows.clear();
    return bytes;
}

Bins binsOf(py::handle bins)
{
    return {bins.attr("bin_m").cast<double>(), bins.attr("max_m").cast<double>(), bins.attr("bins").cast<int>()};
}

Places placesOf(std::string_view axes)
{
    const std::size_t size = axes.size() / 3;
    return {rowsOf<double>(axes.substr(0, size)), rowsOf<double>(axes.substr(size, size)),
            rowsOf<double>(axes.substr(2 * size))};
}

py::object columns(std::string_view message, std::size_t first, std::size_t count)
{
    const auto layout = measureVehicles(message, first, count);
    if (!layout)
        return py::none();
    py::bytes block(nullptr, layout->blockBytes);
    copyVehicles(message, first, count, *layout, PyBytes_AsString(block.ptr()));
    return py::make_tuple(layout->end, block, layout->idWidth, layout->typeWidth);
}

template <typename Value>
void read(py::handle object, const char* name, Value& value)
{
    value = object.attr(name).cast<Value>();
}

void read(py::handle object, const char* name, LossLine& line)
{
    read(object.attr(name), "intercept_db", line.interceptDb);
    read(object.attr(name), "slope_db", line.slopeDb);
}

void read(py::handle object, const char* name, std::map<double, Mode>& modes)
{
    for (const auto& [rate, given] : object.attr(name).cast<py::dict>()) {
        Mode& mode = modes[rate.cast<double>()];
        read(given, "bits_per_carrier", mode.bitsPerCarrier);
        read(given.attr("code"), "input_bits", mode.code.inputBits);
        read(given.attr("code"), "free_distance", mode.code.freeDistance);
        read(given.attr("code"), "weights", mode.code.weights);
    }
}

void read(py::handle object, const char* name, ErrorCurve& curve)
{
    read(object.attr(name), "first_db", curve.firstDb);
    read(object.attr(name), "step_db", curve.stepDb);
    read(object.attr(name), "rates", curve.rates);
}

PathLoss pathLossOf(py::handle object)
{
    PathLoss loss;
    read(object, "near", loss.near);
    read(object, "far", loss.far);
    read(object, "breakpoint_m", loss.breakpointM);
    read(object, "least", loss.least);
    read(object, "nearest_m", loss.nearestM);
    read(object, "antenna_height_m", loss.antennaHeightM);
    read(object, "environment_height_m", loss.environmentHeightM);
    read(object, "height_db", loss.heightDb);
    if (!object.attr("behind_building").is_none())
        read(object, "behind_building", loss.behindBuilding.emplace());
    return loss;
}

/// Returns the distance, and then each end's x, y, z and height: a column of doubles for each.
py::bytearray columnsOf(const Links& links)
{
    constexpr double nearestM = 0.01;  // so that the logarithm of a distance is finite
    const std::size_t count = links.states.size(), others = links.antennas.size() - 1;
    std::array<std::vector<double>, 4> ends;
    for (auto& column : ends)
        column.reserve(others + 1);
    for (const Viewpoint& antenna : links.antennas) {
        ends[0].push_back(antenna.place[0]);
        ends[1].push_back(antenna.place[1]);
        ends[2].push_back(antenna.groundZ + antenna.heightM);
        ends[3].push_back(antenna.heightM);
    }
    py::bytearray block(nullptr, (1 + 2 * ends.size()) * count * sizeof(double));
    auto* distances = reinterpret_cast<double*>(PyByteArray_AsString(block.ptr()));
    double *senders = distances + count, *receivers = senders + ends.size() * count;
    for (std::size_t column = 0, link = 0; column < ends.size(); ++column)
        for (std::size_t sender = links.firstSender; sender < links.endSender; ++sender, link += others) {
            const auto own = ends[column].begin() + sender;
            std::fill_n(senders + link, others, *own);
            std::copy(own + 1, ends[column].end(), std::copy(ends[column].begin(), own, receivers + link));
        }
    for (std::size_t link = 0; link < count; ++link) {
        const auto apart = [&](std::size_t axis) {
            return receivers[axis * count + link] - senders[axis * count + link];
        };
        const double east = apart(0), north = apart(1), up = apart(2);
        distances[link] = std::max(nearestM, std::sqrt(east * east + north * north + up * up));
    }
    return block;
}

/// ers_bridge/channel/_own_path_loss.py names the columns, and checks the losses.
OwnPathLoss ownPathLossOf(py::function function)
{
    return [function = std::move(function)](const Links& links, float* lossesDb) {
        const py::gil_scoped_acquire withPython;
        const std::size_t count = links.states.size();
        const py::bytes states(reinterpret_cast<const char*>(links.states.data()), count);
        const py::bytes losses = function(columnsOf(links), states);
        const std::string_view bytes = losses;
        if (bytes.size() != count * sizeof(float))
            throw py::value_error("there must be one loss for each link");
        std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(lossesDb));
    };
}

ChannelSettings channelSettingsOf(py::handle keys, py::handle pathLoss, float floorDbm, const py::iterable& patterns)
{
    ChannelSettings settings;
    if (PyCallable_Check(pathLoss.ptr()))
        settings.ownPathLoss = ownPathLossOf(pathLoss.cast<py::function>());
    else
        settings.pathLoss = pathLossOf(pathLoss);
    read(keys, "shadowing_db", settings.shadowingDb);
    read(keys, "shadowing_distance_m", settings.shadowingDistanceM);
    settings.nakagamiM = keys.attr("nakagami_m").cast<std::optional<float>>().value_or(0);
    settings.floorDbm = floorDbm;
    read(keys, "wall_db", settings.wallDb);
    read(keys, "building_db_per_m", settings.metreDb);
    for (const py::handle gains : patterns)
        settings.patterns.emplace_back(gains.cast<std::vector<float>>());
    return settings;
}

py::bytes signalsOf(Channel& channel, std::string_view sender, float powerDbm, std::uint64_t frameKey)
{
    std::vector<Signal> signals;
    channel.spread(rowsOf<Placement>(sender).at(0), powerDbm, frameKey, signals);
    return takeBytes(signals);
}

py::bytes linkStates(Channel& channel, std::string_view pairs)
{
    std::vector<LinkState> states;
    for (const auto& [sender, receiver] : rowsOf<std::array<std::int32_t, 2>>(pairs))
        states.push_back(channel.stateOf(sender, receiver));
    return takeBytes(states);
}

Buildings buildingsOf(const py::iterable& objects)
{
    std::vector<Building> buildings;
    for (const py::handle prisms : objects) {
        Building& building = buildings.emplace_back();
        for (const py::handle object : prisms) {
            Prism& prism = building.emplace_back();
            read(object, "rings", prism.rings);
            read(object, "is_wall", prism.isWall);
            prism.bottomM = object.attr("bottom_m").cast<std::optional<double>>().value_or(-INFINITY);
            prism.topM = object.attr("top_m").cast<std::optional<double>>().value_or(INFINITY);
            prism.groundZ = object.attr("ground_z").cast<std::optional<double>>().value_or(NAN);
        }
    }
    return Buildings(std::move(buildings));
}

WifiParameters wifiParametersOf(py::handle object)
{
    WifiParameters parameters;
    read(object, "bandwidth_mhz", parameters.bandwidthMhz);
    read(object, "slot_ns", parameters.slotNs);
    read(object, "sifs_ns", parameters.sifsNs);
    read(object, "cca_ns", parameters.ccaNs);
    read(object, "preamble_ns", parameters.preambleNs);
    read(object, "symbol_ns", parameters.symbolNs);
    const py::sequence categories = object.attr("categories");
    for (std::size_t i = 0; i < parameters.categories.size(); ++i) {
        const py::object category = categories[i];
        read(category, "aifsn", parameters.categories[i].aifsSlots);
        read(category, "cw_min", parameters.categories[i].leastWindow);
        read(category, "cw_max", parameters.categories[i].mostWindow);
    }
    read(object, "header_bytes", parameters.headerBytes);
    read(object, "ack_bytes", parameters.ackBytes);
    read(object, "largest_payload_bytes", parameters.largestPayloadBytes);
    read(object, "basic_rates_mbps", parameters.basicRatesMbps);
    read(object, "most_attempts", parameters.mostAttempts);
    read(object, "lifetime_ns", parameters.lifetimeNs);
    read(object, "modes", parameters.modes);
    if (!object.attr("frame_errors").is_none())
        read(object, "frame_errors", parameters.frameErrors.emplace());
    read(object, "senses_energy", parameters.sensesEnergy);
    return parameters;
}

SidelinkParameters sidelinkParametersOf(py::handle object)
{
    SidelinkParameters parameters;
    read(object, "slots_per_ms", parameters.slotsPerMs);
    read(object, "symbols", parameters.symbols);
    read(object, "guard_symbols", parameters.guardSymbols);
    read(object, "resource_blocks", parameters.resourceBlocks);
    read(object, "subchannels", parameters.subchannels);
    read(object, "control_blocks", parameters.controlBlocks);
    read(object, "packet_blocks", parameters.packetBlocks);
    read(object, "packet_bytes", parameters.packetBytes);
    read(object, "sensing_ms", parameters.sensingMs);
    read(object, "selection_ms", parameters.selectionMs);
    read(object, "block_errors", parameters.blockErrors);
    read(object, "clear_sinr", parameters.clearSinr);
    read(object, "clear_error_rate", parameters.clearErrorRate);
    return parameters;
}

py::bytes wallsBetween(Buildings& buildings, std::string_view viewer, std::string_view targets)
{
    const Viewpoint from = rowsOf<Vehicle>(viewer).at(0).antenna();
    std::vector<char> found;
    for (const Vehicle& target : rowsOf<Vehicle>(targets))
        found.push_back(buildings.hasWallBetween(from, target.antenna()));
    return takeBytes(found);
}

template <typename Radio>
py::class_<Radio> bindRadio(py::module_& module, const char* name)
{
    return py::class_<Radio>(module, name)
        .def("place", [](Radio& radio, std::string_view rows) { radio.place(rowsOf<Placement>(rows)); })
        .def("listen", &Radio::listen)
        .def("send",
             [](Radio& radio, std::string_view rows) {
                 for (const SendRow& row : rowsOf<SendRow>(rows))
                     radio.send(row);
             })
        .def("run", &Radio::run, py::call_guard<py::gil_scoped_release>())
        .def("finish", &Radio::finish)
        .def("take",
             [](Radio& radio) {
                 Outcomes& outcomes = radio.outcomes;
                 return py::make_tuple(takeBytes(outcomes.aired), takeBytes(outcomes.arrivals),
                                       takeBytes(outcomes.losses), takeBytes(outcomes.unsent),
                                       takeBytes(outcomes.signals));
             })
        .def("end_window",
             [](Radio& radio, std::int64_t now) {
                 std::vector<std::int64_t> busy = radio.endWindow(now);
                 return takeBytes(busy);
             })
        .def_readwrite("wants_signals", &Radio::wantsSignals)
        .def_readonly("signals_computed", &Radio::signalsComputed);
}

}  // namespace

PYBIND11_MODULE(_native, module)
{
    using namespace py::literals;
    module.def("columns", columns, "Return the offset after the vehicles, their columns, and two widths; or None.");

    module.def(
        "bins_of_runs", [](py::handle bins, std::string_view places, std::string_view runs, std::string_view stations) {
            auto found = binsOfRuns(binsOf(bins), placesOf(places), rowsOf<Run>(runs), rowsOf<std::int32_t>(stations));
            return takeBytes(found);
        });
    module.def("broadcast_pairs", [](py::handle bins, std::string_view places, std::string_view broadcasts) {
        auto counts = countBroadcastPairs(binsOf(bins), placesOf(places), rowsOf<std::int64_t>(broadcasts));
        return takeBytes(counts);
    });

    py::class_<Layout>(module, "Layout")
        .def(py::init([](std::int64_t start, std::string_view placements, std::string_view measured,
                         std::string_view hearers) {
            return Layout(start, rowsOf<Placement>(placements), rowsOf<char>(measured), rowsOf<std::int32_t>(hearers));
        }));

    py::class_<LinkAges>(module, "LinkAges")
        .def(py::init([](double bin, double most, int bins, std::int64_t after, std::int64_t stale, int bits) {
                 return LinkAges({bin, most, bins, after, stale, bits});
             }),
             "bin_m"_a, "max_m"_a, "bins"_a, "after_ns"_a, "stale_ns"_a, "bits"_a)
        .def("copy", [](const LinkAges& ages) { return ages; })
        .def("add", [](LinkAges& ages, const Layout& layout,
                       std::string_view events) { ages.add(layout, rowsOf<LinkEvent>(events)); })
        .def("finish", &LinkAges::finish)
        .def("figures", &LinkAges::figures);

    py::class_<Buildings>(module, "Buildings")
        .def(py::init(&buildingsOf))
        .def("walls_between", wallsBetween, "Tell for each target whether a wall is between it and the viewer.");

    py::class_<Channel, std::shared_ptr<Channel>>(module, "Channel")
        .def(py::init([](py::handle keys, py::handle pathLoss, float floor, const py::iterable& buildings,
                         const py::iterable& patterns) {
                 return std::make_shared<Channel>(channelSettingsOf(keys, pathLoss, floor, patterns),
                                                  buildingsOf(buildings));
             }),
             "keys"_a, "path_loss"_a, "floor_dbm"_a, "buildings"_a, "patterns"_a)
        .def("place",
             [](Channel& channel, std::string_view placements, std::string_view vehicles,
                std::string_view amongBuildings, std::string_view patterns, bool distanceIsBetweenAntennas) {
                 channel.place(rowsOf<Placement>(placements),
                               {rowsOf<Vehicle>(vehicles), rowsOf<Vehicle>(amongBuildings),
                                rowsOf<std::int32_t>(patterns), distanceIsBetweenAntennas});
             })
        .def("signals", signalsOf)
        .def("link_states", linkStates);

    bindRadio<Wifi>(module, "Wifi")
        .def(py::init([](std::shared_ptr<Channel> channel, py::handle parameters, double rate, float sensing,
                         float noise, std::size_t queue, float captureDb, std::int64_t captureNs) {
                 const WifiSettings settings{rate, sensing, noise, queue, captureDb, captureNs};
                 return std::make_unique<Wifi>(wifiParametersOf(parameters), settings, std::move(channel));
             }),
             "channel"_a, "parameters"_a, "rate_mbps"_a, "sensing_dbm"_a, "noise_dbm"_a, "queue_packets"_a,
             "capture_db"_a, "capture_ns"_a);

    bindRadio<Sidelink>(module, "Sidelink")
        .def(py::init([](std::shared_ptr<Channel> channel, py::handle parameters, float sensing, float noise,
                         int reservation, float keep) {
                 const SidelinkSettings settings{sensing, noise, reservation, keep};
                 return std::make_unique<Sidelink>(sidelinkParametersOf(parameters), settings, std::move(channel));
             }),
             "channel"_a, "parameters"_a, "sensing_dbm"_a, "noise_dbm"_a, "reservation_ms"_a, "keep_probability"_a);
}
