// Writes and reads the frames of the feature `exact`. Only Session.cc includes this.
#pragma once

#include <array>
#include <cstring>

#include "Fields.h"
#include "Turns.h"

namespace ers_bridge::fields {

constexpr char base64Digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// Adds rows to the text of a JSON object that is still open. They need no escaping, so they bypass the library.
template <typename Row>
void appendRows(std::string& frame, const char* key, const std::vector<Row>& rows)
{
    if (rows.empty())
        return;
    frame += std::string(",\"") + key + "\":\"";
    const auto* bytes = reinterpret_cast<const unsigned char*>(rows.data());
    const std::size_t size = rows.size() * sizeof(Row);
    for (std::size_t i = 0; i < size; i += 3) {
        const std::uint32_t bits =
            bytes[i] << 16 | (i + 1 < size ? bytes[i + 1] << 8 : 0) | (i + 2 < size ? bytes[i + 2] : 0);
        for (std::size_t digit = 0; digit < 4; ++digit)
            frame += i + digit <= size ? base64Digits[bits >> (18 - 6 * digit) & 63] : '=';
    }
    frame += '"';
}

inline std::string withOutcomes(const Json& head, const Outcomes& outcomes)
{
    std::string frame = head.dump();
    frame.pop_back();
    appendRows(frame, "aired", outcomes.aired);
    appendRows(frame, "arrivals", outcomes.arrivals);
    appendRows(frame, "losses", outcomes.losses);
    appendRows(frame, "unsent", outcomes.unsent);
    appendRows(frame, "busy", outcomes.busy);
    appendRows(frame, "radios", outcomes.radios);
    return frame + '}';
}

template <typename Row>
std::vector<Row> readRows(const Json& frame, const char* key)
{
    const std::string_view digits = text(frame, key);
    std::string bytes;
    std::uint32_t bits = 0, count = 0;
    for (const char digit : digits.substr(0, digits.find('='))) {
        const char* found = digit ? std::strchr(base64Digits, digit) : nullptr;
        if (!found)
            refuse(key, "base64");
        bits = bits << 6 | static_cast<std::uint32_t>(found - base64Digits);
        if ((count += 6) >= 8)
            bytes += static_cast<char>(bits >> (count -= 8));
    }
    if (bytes.size() % sizeof(Row) != 0)
        refuse(key, "a whole number of rows");
    std::vector<Row> rows(bytes.size() / sizeof(Row));
    std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(rows.data()));
    return rows;
}

inline Station checkedStation(std::int64_t number, const char* key)
{
    constexpr std::int64_t mostStations = 1 << 24;
    if (number < 0 || number >= mostStations)
        refuse(key, "a station's number");
    return static_cast<Station>(number);
}

inline void readGrant(const Json& frame, std::int64_t requestNs, Grant& grant)
{
    grant = {};
    grant.end = flag(frame, "end");
    grant.untilNs = grant.end ? requestNs : integer(frame, "until_ns");
    if (grant.untilNs < requestNs)
        throw BadReply("it grants a turn that ends in the past");
    if (has(frame, "sends"))
        grant.sends = readRows<Grant::Send>(frame, "sends");
    for (const Grant::Send& send : grant.sends) {
        checkedStation(send.sender, "sends");
        if (send.airNs < std::max<std::int64_t>(0, requestNs - 1) || send.size < 0 || send.priority > 7)
            throw BadReply("packet " + std::to_string(send.packet) + " has a wrong time, size or priority");
    }
    for (const Json& entry : listOrNone(frame, "joined"))
        grant.joined.emplace_back(checkedStation(integer(entry, "station"), "joined"), text(entry, "id"));
    for (const Json& entry : listOrNone(frame, "listening")) {
        if (!at(entry, "channels").is_number_unsigned())
            refuse("channels", "a mask of 64 bits");
        grant.listening.emplace_back(checkedStation(integer(entry, "station"), "listening"),
                                     at(entry, "channels").get<std::uint64_t>());
    }
}

}  // namespace ers_bridge::fields
