// The module ers_bridge._native. Columns cross as bytes, so it works with every version of NumPy.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "ieee80211p.h"
#include "ltev2x.h"
#include "scan.h"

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

py::object columns(std::string_view message, std::size_t first, std::size_t count)
{
    const auto layout = measureVehicles(message, first, count);
    if (!layout)
        return py::none();
    py::bytes block(nullptr, layout->blockBytes);
    copyVehicles(message, first, count, *layout, PyBytes_AsString(block.ptr()));
    return py::make_tuple(layout->end, block, layout->idWidth, layout->typeWidth);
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
                 Outcomes& all = radio.outcomes;
                 return py::make_tuple(takeBytes(all.aired), takeBytes(all.arrivals), takeBytes(all.losses),
                                       takeBytes(all.unsent));
             })
        .def("end_window",
             [](Radio& radio, std::int64_t now) {
                 std::vector<std::int64_t> busy = radio.endWindow(now);
                 return takeBytes(busy);
             })
        .def_readonly("signals_computed", &Radio::signalsComputed);
}

}  // namespace

PYBIND11_MODULE(_native, module)
{
    using namespace py::literals;
    module.def("columns", columns, "Return the offset after the vehicles, their columns, and two widths; or None.");

    py::class_<Propagation>(module, "Propagation")
        .def(py::init([](LossLine near, LossLine far, float breakpoint, LossLine least, float nearest, float shadowing,
                         float nakagami, float floor, std::vector<Outline> buildings, double wall, double metre) {
                 return Propagation({near, far, breakpoint, least, nearest, shadowing, nakagami, floor},
                                    Buildings(std::move(buildings), wall, metre));
             }),
             "near"_a, "far"_a, "breakpoint_m"_a, "least"_a, "nearest_m"_a, "shadowing_db"_a, "nakagami_m"_a,
             "floor_dbm"_a, "buildings"_a, "wall_db"_a, "metre_db"_a);

    bindRadio<Ieee80211p>(module, "Ieee80211p")
        .def(py::init([](const Propagation& propagation, double rate, float sensing, float noise, std::size_t queue) {
                 return std::make_unique<Ieee80211p>(Ieee80211pSettings{rate, sensing, noise, queue}, propagation);
             }),
             "propagation"_a, "rate_mbps"_a, "sensing_dbm"_a, "noise_dbm"_a, "queue_packets"_a);

    bindRadio<LteV2x>(module, "LteV2x")
        .def(py::init([](const Propagation& propagation, int subchannels, float sensing, float noise, int reservation,
                         float keep) {
                 return std::make_unique<LteV2x>(LteV2xSettings{subchannels, sensing, noise, reservation, keep},
                                                 propagation);
             }),
             "propagation"_a, "subchannels"_a, "sensing_dbm"_a, "noise_dbm"_a, "reservation_ms"_a,
             "keep_probability"_a);
}
