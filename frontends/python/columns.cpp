// The module plumbline._columns, which turns a list of Call into the columns of plumbline_calls.
// Python itself would take four times as long over that as the check does.

#define Py_LIMITED_API 0x030b0000
#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <string>
#include <string_view>

#include <Python.h>

namespace {

/// The fields of Call, in order.
enum Field { client, operation, input, output, invoked, returned, key, status, fields };

/// Gathers the text of one JSON array. Appending to a std::string would take a call each time.
class JsonColumn {
 public:
  void start(std::size_t values) {
    text_.reserve(16 * values);
    put('[');
  }

  void add(PyObject* value) {
    if (!usual_) return;
    if (size_ > 1) put(',');
    usual_ = put_value(value, 0);
  }
  /// The text is empty if some value is left to the json module.
  PyObject* finish() {
    put(']');
    return PyBytes_FromStringAndSize(text_.data(), usual_ ? size_ : 0);
  }

 private:
  static constexpr int deepest = 16;
  static constexpr std::size_t stride = 4096;

  char* room(std::size_t bytes) {
    if (size_ + bytes > text_.size()) [[unlikely]]
      text_.resize(size_ + bytes + stride);
    return text_.data() + size_;
  }
  void put(char c) { *room(1) = c, ++size_; }
  void put(std::string_view text) {
    std::memcpy(room(text.size()), text.data(), text.size());
    size_ += text.size();
  }

  bool put_string(PyObject* value) {
    if (!PyUnicode_CheckExact(value)) return false;
    Py_ssize_t length = 0;
    const char* bytes = PyUnicode_AsUTF8AndSize(value, &length);
    if (bytes == nullptr) return PyErr_Clear(), false;
    const std::string_view text(bytes, length);
    put('"'), put(text), put('"');
    return std::ranges::none_of(text,
                                [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; });
  }

  bool put_value(PyObject* value, int depth) {
    if (value == Py_None) return put("null"), true;
    if (PyLong_CheckExact(value)) {
      constexpr std::size_t longest = 20;
      int overflow = 0;
      const long long number = PyLong_AsLongLongAndOverflow(value, &overflow);
      char* digits = room(longest);
      size_ += std::to_chars(digits, digits + longest, number).ptr - digits;
      return overflow == 0;
    }
    if (PyBool_Check(value)) return put(value == Py_True ? "true" : "false"), true;
    if (depth == deepest) return false;
    if (const bool list = PyList_CheckExact(value); list || PyTuple_CheckExact(value)) {
      put('[');
      for (Py_ssize_t at = 0; at < Py_SIZE(value); ++at) {
        if (at > 0) put(',');
        PyObject* item = list ? PyList_GetItem(value, at) : PyTuple_GetItem(value, at);
        if (!put_value(item, depth + 1)) return false;
      }
      return put(']'), true;
    }
    if (!PyDict_CheckExact(value)) return put_string(value);
    put('{');
    PyObject* name = nullptr;
    PyObject* member = nullptr;
    for (Py_ssize_t at = 0, count = 0; PyDict_Next(value, &at, &name, &member) != 0; ++count) {
      if (count > 0) put(',');
      if (!put_string(name)) return false;
      put(':');
      if (!put_value(member, depth + 1)) return false;
    }
    return put('}'), true;
  }

  std::string text_;  ///< it is lengthened a stride at a time
  std::size_t size_ = 0;
  bool usual_ = true;
};

PyObject* refuse(const char* message) {
  PyErr_SetString(PyExc_TypeError, message);
  return nullptr;
}

PyObject* columns_of(PyObject* /*module*/, PyObject* calls) try {
  const Py_ssize_t count = PyTuple_Size(calls);
  if (count < 0) return nullptr;
  std::unique_ptr<PyObject, decltype(&Py_DecRef)> packed(PyList_New(fields), Py_DecRef);
  const auto keep = [&](Field field, PyObject* column) {
    if (!packed || !column || PyList_SetItem(packed.get(), field, column) != 0)
      throw std::bad_alloc();
    return PyBytes_AsString(column);
  };
  std::array<char*, fields> numbers{};
  std::array<JsonColumn, fields> texts;
  for (const Field field : {client, invoked, returned, status}) {
    numbers[field] =
        keep(field, PyBytes_FromStringAndSize(nullptr, field == status ? count : 8 * count));
  }
  for (const Field field : {operation, input, output, key}) texts[field].start(count);
  for (Py_ssize_t at = 0; at < count; ++at) {
    PyObject* call = PyTuple_GetItem(calls, at);
    if (!PyTuple_Check(call) || Py_SIZE(call) != fields) {
      return refuse("a history is a path, or an iterable of plumbline.Call");
    }
    for (const Field field : {client, invoked, returned, status}) {
      PyObject* given = PyTuple_GetItem(call, field);
      const bool never = field == returned && given == Py_None;
      const std::int64_t number = never ? INT64_MAX : PyLong_AsLongLong(given);
      if (number == -1 && PyErr_Occurred() != nullptr) {
        return refuse("clients, statuses and instants must be integers of 64 bits");
      }
      if (field == status) {
        numbers[field][at] = static_cast<char>(std::min<std::uint64_t>(number, UINT8_MAX));
      } else {
        std::memcpy(numbers[field] + 8 * at, &number, 8);
      }
    }
    for (const Field field : {operation, input, output, key}) {
      texts[field].add(PyTuple_GetItem(call, field));
    }
  }
  for (const Field field : {operation, input, output, key}) keep(field, texts[field].finish());
  return packed.release();
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

PyMethodDef functions[] = {{"columns_of", columns_of, METH_O, nullptr}, {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_columns", nullptr, 0, functions};

}  // namespace

PyMODINIT_FUNC PyInit__columns() { return PyModuleDef_Init(&definition); }
