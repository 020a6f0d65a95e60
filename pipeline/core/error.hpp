#pragma once

#include <stdexcept>

namespace dgprobe::pipeline {

/// Bad usage or input, which the user can mend. It ends the run with exit status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace dgprobe::pipeline
