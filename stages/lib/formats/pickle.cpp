#include "stages/lib/formats/pickle.hpp"

#include <fmt/format.h>

#include <cstring>
#include <stdexcept>
#include <unordered_map>
#include <utility>

namespace dgprobe {
namespace {

/// A tensor takes about 20 objects.
constexpr size_t kMostObjects = 2'000'000;
constexpr size_t kMostAxes = 8;
constexpr int kDeepestNest = 4;
constexpr size_t kLongestText = 1024;

enum Opcode : unsigned char {
  kMark = '(',
  kEmptyTuple = ')',
  kStop = '.',
  kFloat = 'G',
  kInt4 = 'J',
  kInt1 = 'K',
  kInt2 = 'M',
  kNone = 'N',
  kPersistentId = 'Q',
  kReduce = 'R',
  kText4 = 'X',
  kEmptyList = ']',
  kAppend = 'a',
  kBuild = 'b',
  kGlobal = 'c',
  kAppends = 'e',
  kGet1 = 'h',
  kGet4 = 'j',
  kPut1 = 'q',
  kPut4 = 'r',
  kSetItem = 's',
  kTuple = 't',
  kSetItems = 'u',
  kEmptyDict = '}',
  kProtocol = 0x80,
  kTuple1 = 0x85,
  kTuple2 = 0x86,
  kTuple3 = 0x87,
  kTrue = 0x88,
  kFalse = 0x89,
  kLong = 0x8a,
  kText1 = 0x8c,
  kStackGlobal = 0x93,
  kMemoize = 0x94,
  kFrame = 0x95,
};

enum class Kind : std::uint8_t {
  other,
  integer,
  text,
  name,
  tuple,
  list,
  dictionary,
  storage,
  tensor
};

/// Objects refer to each other by number, so no nesting or cycle of them can overflow our stack.
struct Object {
  Kind kind = Kind::other;
  int64_t number = 0;
  std::string_view text{};
  /// A dictionary's keys and values take turns.
  std::vector<size_t> parts{};
};

[[noreturn]] void refuse(const std::string& reason) { throw std::invalid_argument(reason); }

void require(bool condition) {
  if (!condition) refuse("is damaged, or is not a plain dictionary of tensors");
}

class Unpickler {
 public:
  explicit Unpickler(std::string_view program) : rest_(program) {
    while (step(static_cast<unsigned char>(take(1)[0])))
      require(objects_.size() + stack_.size() + memo_.size() + marks_.size() < kMostObjects);
  }

  std::map<std::string, PickledTensor> nested() {
    std::map<std::string, PickledTensor> tensors;
    gather(pop(), "", 0, tensors);
    return tensors;
  }

  std::map<std::string, PickledTensor> dictionary() {
    const Object& dictionary = as(Kind::dictionary, pop());
    std::map<std::string, PickledTensor> tensors;
    for (size_t i = 0; i < dictionary.parts.size(); i += 2) {
      const std::string name(as(Kind::text, dictionary.parts[i]).text);
      if (objects_[dictionary.parts[i + 1]].kind != Kind::tensor)
        refuse(fmt::format(
            "has the entry {:?}, which is not a tensor; save the model's state_dict alone", name));
      tensors[name] = describe(objects_[dictionary.parts[i + 1]]);
    }
    return tensors;
  }

 private:
  void gather(size_t index, const std::string& path, int depth,
              std::map<std::string, PickledTensor>& tensors) {
    // Containers may share their parts, or hold themselves.
    require(++visits_ < kMostObjects && tensors.size() < kMostObjects / 10);
    const Object& object = objects_[index];
    if (object.kind == Kind::tensor) tensors[path] = describe(object);
    const bool keyed = object.kind == Kind::dictionary;
    if (depth == kDeepestNest ||
        (!keyed && object.kind != Kind::list && object.kind != Kind::tuple))
      return;
    for (size_t i = keyed ? 1 : 0; i < object.parts.size(); i += keyed ? 2 : 1) {
      std::string name = std::to_string(i);
      if (keyed) {
        const Object& key = objects_[object.parts[i - 1]];
        name = key.kind == Kind::text ? std::string(key.text) : std::to_string(key.number);
      }
      gather(object.parts[i], depth == 0 ? name : fmt::format("{}/{}", path, name), depth + 1,
             tensors);
    }
  }

  /// False at the end.
  bool step(unsigned char opcode) {
    switch (opcode) {
      case kStop:
        return false;
      case kProtocol:
        take(1);
        break;
      case kFrame:
        take(8);
        break;
      case kMark:
        marks_.push_back(stack_.size());
        break;
      case kNone:
      case kTrue:
      case kFalse:
        push({});
        break;
      case kFloat:
        take(8);
        push({});
        break;
      case kInt1:
        push_integer(number(1));
        break;
      case kInt2:
        push_integer(number(2));
        break;
      case kInt4:
        push_signed(4);
        break;
      case kLong:
        push_signed(number(1));
        break;
      case kText1:
        push_text(take(number(1)));
        break;
      case kText4:
        push_text(take(number(4)));
        break;
      case kEmptyDict:
        push({.kind = Kind::dictionary});
        break;
      case kEmptyList:
        push({.kind = Kind::list});
        break;
      case kAppend:
        append(Kind::list, pop(1));
        break;
      case kAppends:
        append(Kind::list, pop_to_mark());
        break;
      case kEmptyTuple:
        push({.kind = Kind::tuple});
        break;
      case kTuple1:
      case kTuple2:
      case kTuple3:
        push({.kind = Kind::tuple, .parts = pop(opcode - kTuple1 + 1)});
        break;
      case kTuple:
        push({.kind = Kind::tuple, .parts = pop_to_mark()});
        break;
      case kSetItem:
        set_items(pop(2));
        break;
      case kSetItems:
        set_items(pop_to_mark());
        break;
      case kPut1:
        memo_[number(1)] = top();
        break;
      case kPut4:
        memo_[number(4)] = top();
        break;
      case kMemoize:
        memo_.emplace(memo_.size(), top());
        break;
      case kGet1:
        recall(number(1));
        break;
      case kGet4:
        recall(number(4));
        break;
      case kGlobal: {
        const std::string_view module = line();
        push_name(module, line());
        break;
      }
      case kStackGlobal: {
        const std::vector<size_t> words = pop(2);
        push_name(as(Kind::text, words[0]).text, as(Kind::text, words[1]).text);
        break;
      }
      case kPersistentId:
        push({.kind = Kind::storage, .parts = {pop()}});
        break;
      case kReduce:
        reduce(pop(2));
        break;
      case kBuild:
        pop();
        break;  // a state_dict's metadata
      default:
        throw OtherPickle(fmt::format(
            "has the pickle instruction {:#04x}, which a dictionary of tensors does not need",
            opcode));
    }
    return true;
  }

  std::string_view take(uint64_t count) {
    require(count <= rest_.size());
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  std::string_view line() {
    const std::string_view text = take(rest_.find('\n'));
    take(1);
    return text;
  }

  uint64_t number(uint64_t bytes) {
    uint64_t value = 0;
    require(bytes <= sizeof value);
    std::memcpy(&value, take(bytes).data(), bytes);
    return value;
  }

  void push(Object object) {
    stack_.push_back(objects_.size());
    objects_.push_back(std::move(object));
  }

  void push_integer(uint64_t value) {
    push({.kind = Kind::integer, .number = static_cast<int64_t>(value)});
  }

  /// No size, stride or offset is negative, so such a number is of no interest.
  void push_signed(uint64_t bytes) {
    const uint64_t value = number(bytes);
    if (bytes == 0 || value >> ((8 * bytes) - 1) == 0) {
      push_integer(value);
    } else {
      push({});
    }
  }

  void push_text(std::string_view text) {
    push({.kind = text.size() <= kLongestText ? Kind::text : Kind::other, .text = text});
  }

  void push_name(std::string_view module, std::string_view name) {
    const bool known =
        (module == "collections" && name == "OrderedDict") ||
        (module == "torch._utils" &&
         (name == "_rebuild_tensor_v2" || name == "_rebuild_parameter")) ||
        (module == "torch" && name.ends_with("Storage") && name.size() <= kLongestText);
    if (!known) {
      throw OtherPickle(fmt::format(
          "would call {:?}; only tensors and dictionaries are read, and nothing was run",
          fmt::format("{:.100}.{:.100}", module, name)));
    }
    push({.kind = Kind::name, .text = name});
  }

  void recall(uint64_t key) {
    require(memo_.contains(key));
    stack_.push_back(memo_[key]);
  }

  [[nodiscard]] size_t top() const {
    require(!stack_.empty());
    return stack_.back();
  }

  size_t pop() { return pop(1).front(); }

  std::vector<size_t> pop(size_t count) {
    require(count <= stack_.size());
    std::vector<size_t> taken(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return taken;
  }

  std::vector<size_t> pop_to_mark() {
    require(!marks_.empty() && marks_.back() <= stack_.size());
    const size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return pop(count);
  }

  Object& as(Kind kind, size_t object) {
    require(objects_[object].kind == kind);
    return objects_[object];
  }

  const std::vector<size_t>& tuple(size_t object, size_t least) {
    require(as(Kind::tuple, object).parts.size() >= least);
    return objects_[object].parts;
  }

  void set_items(const std::vector<size_t>& items) {
    require(items.size() % 2 == 0);
    append(Kind::dictionary, items);
  }

  void append(Kind container, const std::vector<size_t>& items) {
    std::vector<size_t>& parts = as(container, top()).parts;
    parts.append_range(items);
    require(parts.size() < kMostObjects / 10);
  }

  void reduce(const std::vector<size_t>& call) {
    const std::string_view function = as(Kind::name, call[0]).text;
    if (function == "OrderedDict") {
      require(tuple(call[1], 0).empty());
      push({.kind = Kind::dictionary});
    } else if (function == "_rebuild_parameter") {
      stack_.push_back(tuple(call[1], 1).front());
    } else {
      require(function == "_rebuild_tensor_v2");
      push({.kind = Kind::tensor, .parts = {call[1]}});
    }
  }

  std::vector<int64_t> integers(size_t object) {
    require(tuple(object, 0).size() <= kMostAxes);
    std::vector<int64_t> values;
    for (const size_t part : tuple(object, 0)) values.push_back(as(Kind::integer, part).number);
    return values;
  }

  /// The arguments are (storage, offset, shape, strides, requires_grad, hooks), and a storage is
  /// ("storage", type, key, …). A seventh argument would say that the values are negated.
  PickledTensor describe(const Object& tensor) {
    const std::vector<size_t>& arguments = tuple(tensor.parts.front(), 4);
    const std::vector<size_t>& storage = tuple(as(Kind::storage, arguments[0]).parts.front(), 3);
    PickledTensor view{.storage = std::string(as(Kind::text, storage[2]).text),
                       .type = std::string(as(Kind::name, storage[1]).text),
                       .offset = as(Kind::integer, arguments[1]).number,
                       .shape = integers(arguments[2]),
                       .strides = integers(arguments[3])};
    require(view.shape.size() == view.strides.size() && arguments.size() <= 6);
    return view;
  }

  std::string_view rest_;
  std::vector<Object> objects_;
  std::vector<size_t> stack_;
  std::vector<size_t> marks_;
  std::unordered_map<uint64_t, size_t> memo_;
  size_t visits_ = 0;
};

}  // namespace

std::map<std::string, PickledTensor> unpickle_tensors(std::string_view program) {
  return Unpickler(program).dictionary();
}

std::map<std::string, PickledTensor> unpickle_nested_tensors(std::string_view program) {
  return Unpickler(program).nested();
}

}  // namespace dgprobe
