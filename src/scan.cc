// The module ers_bridge._scan: a quicker way through a well-formed, little-endian VehiclePoseArray.
// ers_bridge/core/_cdr.py reads all else, names what is wrong, and is the oracle in the tests.
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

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

PyObject* columns(PyObject*, PyObject* arguments)
{
    const char* data;
    Py_ssize_t size, first, count;
    if (!PyArg_ParseTuple(arguments, "y#nn", &data, &size, &first, &count))
        return nullptr;
    if (!PY_LITTLE_ENDIAN || size < 4 || data[0] != 0 || data[1] != 1 || first < 0 || count < 0)
        Py_RETURN_NONE;
    const Cursor start(data + 4, size - 4, first);

    Cursor cursor = start;
    Vehicle vehicle{};
    std::size_t idWidth = 8, typeWidth = 8;
    for (Py_ssize_t row = 0; row < count; ++row) {
        if (!cursor.next(vehicle))
            Py_RETURN_NONE;
        idWidth = std::max(idWidth, padded(vehicle.id.length));
        typeWidth = std::max(typeWidth, padded(vehicle.type.length));
    }

    PyObject* block = PyBytes_FromStringAndSize(nullptr, count * (kPoseBytes + idWidth + typeWidth + kSizeBytes));
    if (!block)
        return nullptr;
    char* poses = PyBytes_AS_STRING(block);
    char* ids = poses + count * kPoseBytes;
    char* types = ids + count * idWidth;
    char* sizes = types + count * typeWidth;
    std::memset(ids, 0, sizes - ids);
    cursor = start;
    for (Py_ssize_t row = 0; row < count && cursor.next(vehicle); ++row) {
        std::memcpy(poses + row * kPoseBytes, vehicle.numbers, kPoseBytes);
        std::memcpy(ids + row * idWidth, vehicle.id.start, vehicle.id.length);
        std::memcpy(types + row * typeWidth, vehicle.type.start, vehicle.type.length);
        std::memcpy(sizes + row * kSizeBytes, vehicle.numbers + kPoseBytes, kSizeBytes);
    }
    return Py_BuildValue("nNnn", static_cast<Py_ssize_t>(cursor.offset()), block, static_cast<Py_ssize_t>(idWidth),
                         static_cast<Py_ssize_t>(typeWidth));
}

PyMethodDef methods[] = {
    {"columns", columns, METH_VARARGS,
     "columns(message, first, count): reads the vehicles from the offset `first` on. Returns the offset "
     "after them, their poses, ids, types and sizes as one block, and the widths of an id and a type; or None."},
    {nullptr, nullptr, 0, nullptr},
};

PyModuleDef module = {PyModuleDef_HEAD_INIT, "_scan", nullptr, 0, methods, nullptr, nullptr, nullptr, nullptr};

}  // namespace

PyMODINIT_FUNC PyInit__scan()
{
    return PyModule_Create(&module);
}
