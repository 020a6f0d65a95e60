#pragma once

#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

namespace dgprobe {

/// Reads one of diffusers' JSON files. Each error names the file and the key. The Infinity and NaN
/// that Python writes are read as strings, so they pass under a key that nobody asks for.
class ConfigReader {
 public:
  ConfigReader(std::string file, const std::string& text);

  [[nodiscard]] bool has(const std::string& key) const { return json_.contains(key); }
  /// As strict JSON.
  [[nodiscard]] std::string text() const { return json_.dump(); }
  void erase(const std::string& key) { json_.erase(key); }
  /// Adds those members of `defaults` that the file lacks.
  void set_defaults(const nlohmann::json& defaults) {
    json_.insert(defaults.begin(), defaults.end());
  }
  /// The value, or `fallback` if the key is absent.
  nlohmann::json raw(const std::string& key, const nlohmann::json& fallback);

  template <class T>
  T get(const std::string& key, const T& fallback) {
    try {
      return raw(key, fallback).template get<T>();
    } catch (const nlohmann::json::exception&) {
      refuse(key, "has the wrong type");
    }
  }

  /// An integer from 1 to `most`.
  [[nodiscard]] int64_t check_count(const std::string& key, const nlohmann::json& value,
                                    int64_t most) const;
  int64_t count(const std::string& key, int64_t fallback, int64_t most) {
    return check_count(key, raw(key, fallback), most);
  }

  /// The place of the value among `choices`, of which the first is the default.
  size_t choice(const std::string& key, const std::vector<std::string>& choices);
  /// For an option of which only diffusers' default, `value`, is implemented.
  void require(const std::string& key, const nlohmann::json& value);
  /// Refuses any key that was not read, other than metadata.
  void check_all_read() const;
  [[noreturn]] void refuse(const std::string& key, const std::string& reason) const;

 private:
  std::string file_;
  nlohmann::json json_;
  std::set<std::string> read_;
};

}  // namespace dgprobe
