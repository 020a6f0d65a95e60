// How each of the paper's claims is judged. A rule sees one model's measurements at a time.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "stages/paper/findings.hpp"

namespace dgprobe {

struct Outcome {
  bool holds = false;
  std::string evidence;
};

enum class Subject : std::uint8_t { synthetic, cifar10, celebahq, both_images };

struct Rule {
  Rule(Subject about, std::string in_words, std::function<Outcome(const Findings&)> judge)
      : subject(about), words(std::move(in_words)), test(std::move(judge)) {}
  Subject subject;
  std::string words;
  std::function<Outcome(const Findings&)> test;
};

constexpr const char* kCifar10 = "google/ddpm-cifar10-32";
constexpr const char* kCelebaHq = "google/ddpm-celebahq-256";

/// By the claim's name.
std::map<std::string, Rule> claim_rules();

}  // namespace dgprobe
