#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace ers_bridge {

using Corner = std::array<double, 2>;
using Outline = std::vector<Corner>;

/// The loss of a signal through buildings: so much for each wall, and for each metre inside.
/// This is the model of Sommer, Eckhoff, German and Dressler (WONS 2011), in two dimensions.
class Buildings {
public:
    Buildings(std::vector<Outline> outlines, double wallDb, double metreDb);

    bool empty() const { return outlines_.empty(); }

    /// The loss between two points. It stops counting once the loss is over `enoughDb`.
    double lossDb(const Corner& from, const Corner& to, double enoughDb);

private:
    struct Box {
        Corner low, high;
    };

    int cellOf(double coordinate, int axis) const;
    double lossThrough(const Outline& outline, const Corner& from, const Corner& way);

    std::vector<Outline> outlines_;
    double wallDb_, metreDb_;
    Box bounds_{};
    double cellSize_ = 1;
    std::array<int, 2> cellCounts_{};
    std::vector<std::vector<std::uint32_t>> cells_;  // the buildings that touch each cell of a grid
    std::vector<std::uint64_t> lastQuery_;  // by building, so that one in several cells counts once
    std::uint64_t query_ = 0;
    std::vector<double> crossings_;
};

}  // namespace ers_bridge
