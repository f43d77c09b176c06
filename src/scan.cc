#include "scan.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace ers_bridge {
namespace {

constexpr std::size_t kPoseBytes = 48, kSizeBytes = 12, kLongestText = 255;

struct Text {
    const char* start;
    std::size_t length;
};

struct Vehicle {
    Text id, type;
    const char* numbers;
};

// Offsets count from the end of the encapsulation header, as CDR's alignment does.
class Cursor {
public:
    Cursor(const char* body, std::size_t size, std::size_t at) : body_(body), size_(size), at_(at) {}

    bool next(Vehicle& vehicle)
    {
        if (!text(vehicle.id) || !text(vehicle.type))
            return false;
        at_ = (at_ + 7) & ~std::size_t{7};
        if (at_ + kPoseBytes + kSizeBytes > size_)
            return false;
        vehicle.numbers = body_ + at_;
        at_ += kPoseBytes + kSizeBytes;
        return true;
    }

    std::size_t offset() const { return at_; }

private:
    bool text(Text& found)
    {
        std::uint32_t stored;
        if (at_ + sizeof stored > size_)
            return false;
        std::memcpy(&stored, body_ + at_, sizeof stored);
        at_ += sizeof stored;
        if (stored == 0 || stored > kLongestText + 1 || at_ + stored > size_ || body_[at_ + stored - 1])
            return false;
        found = {body_ + at_, stored - 1};
        at_ += (stored + 3) & ~3u;
        return true;
    }

    const char* body_;
    std::size_t size_, at_;
};

std::size_t padded(std::size_t length)
{
    return (length + 7) & ~std::size_t{7};
}

}  // namespace

std::optional<ScanLayout> measureVehicles(std::string_view message, std::size_t first, std::size_t count)
{
    if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || message.size() < 4 || message[0] != 0 || message[1] != 1)
        return std::nullopt;
    Cursor cursor(message.data() + 4, message.size() - 4, first);
    Vehicle vehicle{};
    std::size_t idWidth = 8, typeWidth = 8;
    for (std::size_t row = 0; row < count; ++row) {
        if (!cursor.next(vehicle))
            return std::nullopt;
        idWidth = std::max(idWidth, padded(vehicle.id.length));
        typeWidth = std::max(typeWidth, padded(vehicle.type.length));
    }
    return ScanLayout{cursor.offset(), idWidth, typeWidth, count * (kPoseBytes + idWidth + typeWidth + kSizeBytes)};
}

void copyVehicles(std::string_view message, std::size_t first, std::size_t count, const ScanLayout& layout, char* block)
{
    char* ids = block + count * kPoseBytes;
    char* types = ids + count * layout.idWidth;
    char* sizes = types + count * layout.typeWidth;
    std::memset(ids, 0, sizes - ids);
    Cursor cursor(message.data() + 4, message.size() - 4, first);
    Vehicle vehicle{};
    for (std::size_t row = 0; row < count && cursor.next(vehicle); ++row) {
        std::memcpy(block + row * kPoseBytes, vehicle.numbers, kPoseBytes);
        std::memcpy(ids + row * layout.idWidth, vehicle.id.start, vehicle.id.length);
        std::memcpy(types + row * layout.typeWidth, vehicle.type.start, vehicle.type.length);
        std::memcpy(sizes + row * kSizeBytes, vehicle.numbers + kPoseBytes, kSizeBytes);
    }
}

}  // namespace ers_bridge
