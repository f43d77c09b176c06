// A quicker way through a well-formed, little-endian VehiclePoseArray.
// ers_bridge/core/_cdr.py reads all else, names what is wrong, and is the oracle in the tests.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace ers_bridge {

struct ScanLayout {
    std::size_t end;  ///< the offset after the vehicles
    std::size_t idWidth, typeWidth;
    std::size_t blockBytes;
};

/// Measures the `count` vehicles from the offset `first` on. The result is empty if they are not well formed.
std::optional<ScanLayout> measureVehicles(std::string_view message, std::size_t first, std::size_t count);

/// Writes their poses, ids, types and sizes, one column after another.
void copyVehicles(std::string_view message, std::size_t first, std::size_t count, const ScanLayout& layout,
                  char* block);

}  // namespace ers_bridge
