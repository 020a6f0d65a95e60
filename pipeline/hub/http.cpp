#include "pipeline/hub/http.hpp"

#include <curl/curl.h>
#include <fmt/format.h>

#include <exception>
#include <memory>
#include <regex>

#include "pipeline/core/text.hpp"
#include "pipeline/hub/cache.hpp"

namespace dgprobe::pipeline::hub {
namespace {

constexpr long kMostRedirects = 10;

std::string endpoint() {
  std::string address = environment("HF_ENDPOINT");
  address.erase(address.find_last_not_of('/') + 1);
  return address.empty() ? "https://huggingface.co" : address;
}

/// The scheme, host and port.
std::string origin_of(const std::string& address) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  curl_url_set(url.get(), CURLUPART_URL, address.c_str(), CURLU_GUESS_SCHEME);
  std::string origin;
  for (const CURLUPart part : {CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT}) {
    char* text = nullptr;
    if (curl_url_get(url.get(), part, &text, CURLU_DEFAULT_PORT) == CURLUE_OK)
      origin += lower_case(text) + ' ';
    curl_free(text);
  }
  return origin;
}

bool is_elsewhere(const std::string& address) {
  return origin_of(address) != origin_of(endpoint());
}

std::string token() {
  if (is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return "";
  if (!environment("HF_TOKEN").empty()) return environment("HF_TOKEN");
  const std::string named = environment("HF_TOKEN_PATH");
  const fs::path file = named.empty() ? home() / "token" : fs::path(named);
  return fs::is_regular_file(file) ? trimmed(read_file(file)) : "";
}

long seconds_in(const char* variable) {
  constexpr long kDefault = 10;
  constexpr long kMost = 3600;
  const long seconds = std::strtol(environment(variable).c_str(), nullptr, 10);
  return seconds > 0 ? std::min(seconds, kMost) : kDefault;
}

class Request {
 public:
  Request(const std::string& address, const char* timeout_variable) {
    set(CURLOPT_URL, address.c_str());
    set(CURLOPT_USERAGENT, "dgprobe");
    set(CURLOPT_PROTOCOLS_STR, endpoint().starts_with("http://") ? "http,https" : "https");
    set(CURLOPT_CONNECTTIMEOUT, seconds_in(timeout_variable));
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, seconds_in(timeout_variable));
    // The later of these wins.
    for (const char* variable : {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"}) {
      if (!environment(variable).empty()) set(CURLOPT_CAINFO, environment(variable).c_str());
    }
    if (!environment("SSL_CERT_DIR").empty())
      set(CURLOPT_CAPATH, environment("SSL_CERT_DIR").c_str());
    if (const std::string secret = token(); !secret.empty() && !is_elsewhere(address)) {
      if (secret.find_first_of("\r\n") != std::string::npos)
        throw std::runtime_error("the Hugging Face token holds a line break");
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, secret.c_str());
    }
  }

  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(handle_.get(), option, value);
  }

  [[nodiscard]] long status() const {
    long code = 0;
    curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &code);
    return code;
  }

  [[nodiscard]] std::map<std::string, std::string> headers() const {
    std::map<std::string, std::string> all;
    curl_header* header = nullptr;
    while ((header = curl_easy_nextheader(handle_.get(), CURLH_HEADER, -1, header)) != nullptr)
      all[lower_case(header->name)] = header->value;
    return all;
  }

  /// Where the answer redirects to, or empty.
  [[nodiscard]] std::string next_address() const {
    const char* address = nullptr;
    curl_easy_getinfo(handle_.get(), CURLINFO_REDIRECT_URL, &address);
    return address != nullptr ? address : "";
  }

  CURLcode perform() { return curl_easy_perform(handle_.get()); }

  void check(CURLcode code) const {
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
      throw std::runtime_error(
          "the Hub's certificate could not be verified; behind a proxy that inspects TLS, set "
          "SSL_CERT_FILE to its certificate");
    }
    if (code != CURLE_OK) throw Unreachable(lower_case(curl_easy_strerror(code)));
    if (status() < 500 && status() != 408 && status() != 429) return;
    const std::string message = fmt::format("HTTP {}", status());
    const std::chrono::seconds wait = asked_wait();
    if (status() == 429 || wait.count() > 0) throw Busy(message, wait);
    throw Unreachable(message);
  }

 private:
  /// From Retry-After, or from the Hub's own `RateLimit: "api";r=0;t=SECONDS`.
  [[nodiscard]] std::chrono::seconds asked_wait() const {
    curl_off_t seconds = 0;
    curl_easy_getinfo(handle_.get(), CURLINFO_RETRY_AFTER, &seconds);
    const std::string limit = status() == 429 ? headers()["ratelimit"] : "";
    if (std::smatch reset; std::regex_search(limit, reset, std::regex(R"(; ?t ?= ?(\d{1,9}))")))
      seconds = std::stol(reset[1]);
    return std::chrono::seconds(seconds);
  }

  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace

Response head(const std::string& path) {
  std::string address = endpoint() + path;
  for (long redirects = 0; redirects < kMostRedirects; ++redirects) {
    Request request(address, "HF_HUB_ETAG_TIMEOUT");
    request.set(CURLOPT_NOBODY, 1L);
    request.check(request.perform());
    Response response{.status = request.status(),
                      .headers = request.headers(),
                      .from_elsewhere = is_elsewhere(address)};
    address = request.next_address();
    // The redirect to a file's storage describes the file, and the storage does not.
    const auto& headers = response.headers;
    if (address.empty() || headers.contains("x-linked-etag") ||
        (headers.contains("x-repo-commit") && headers.contains("etag") && is_elsewhere(address)))
      return response;
  }
  throw std::runtime_error("the Hub redirects without end");
}

long get(const std::string& path, int64_t offset,
         const std::function<void(int64_t, std::string_view)>& receive) {
  Request request(endpoint() + path, "HF_HUB_DOWNLOAD_TIMEOUT");
  request.set(CURLOPT_FOLLOWLOCATION, 1L);
  request.set(CURLOPT_MAXREDIRS, kMostRedirects);
  if (offset > 0) request.set(CURLOPT_RANGE, fmt::format("{}-", offset).c_str());

  int64_t received = 0;
  std::exception_ptr failure;
  auto on_data = [&](std::string_view bytes) -> size_t {
    try {
      if (request.status() / 100 == 2)
        receive((request.status() == 206 ? offset : 0) + received, bytes);
    } catch (...) {
      failure = std::current_exception();
      return 0;
    }
    received += std::ssize(bytes);
    return bytes.size();
  };
  request.set(CURLOPT_WRITEDATA, &on_data);
  request.set(
      CURLOPT_WRITEFUNCTION, +[](char* bytes, size_t, size_t size, void* callback) {
        return (*static_cast<decltype(on_data)*>(callback))({bytes, size});
      });
  const CURLcode code = request.perform();
  if (failure) std::rethrow_exception(failure);
  request.check(code);
  return request.status();
}

}  // namespace dgprobe::pipeline::hub
