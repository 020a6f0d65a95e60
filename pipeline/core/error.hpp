#pragma once

#include <stdexcept>

namespace dgprobe::pipeline {

/// Bad usage or input, which the user can mend. It ends the run with exit status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A task failed on its own item, such as one point, and that says nothing of the other items. The
/// run goes on without it.
class ItemError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace dgprobe::pipeline
