// What calls that can fail return.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>

#include "../sendtable.h"

namespace sendtable {

/// Why a call failed.
struct Error {
  sendtable_status code = SENDTABLE_STATUS_OK;
  std::string message;
};

template <class T = void> class Result;

/// Success, or an error.
template <> class [[nodiscard]] Result<void> {
public:
  /// Takes the status of a call that this thread has just made.
  explicit Result(sendtable_status status)
      : error_{status, status < SENDTABLE_STATUS_OK ? sendtable_last_error() : ""} {}

  explicit operator bool() const { return error_.code == SENDTABLE_STATUS_OK; }
  [[nodiscard]] const Error &error() const { return error_; }

private:
  Error error_;
};

/// A value, or an error. Taking the value of an error prints that error and ends the program.
template <class T> class [[nodiscard]] Result : public Result<void> {
public:
  Result(sendtable_status status, T value) : Result<void>(status) {
    if (status == SENDTABLE_STATUS_OK) {
      value_.emplace(std::move(value));
    }
  }

  T &operator*() & { return value(*this); }
  const T &operator*() const & { return value(*this); }
  T operator*() && { return std::move(value(*this)); }
  T *operator->() { return &value(*this); }
  const T *operator->() const { return &value(*this); }

private:
  template <class Self> static auto &value(Self &self) {
    if (!self.value_) {
      std::fprintf(stderr, "sendtable: %s\n", self.error().message.c_str());
      std::abort();
    }
    return *self.value_;
  }

  std::optional<T> value_;
};

namespace detail {

/// Makes a call that writes a `Raw`, and converts that to a `T`.
template <class T, class Raw, class Function> Result<T> with_result(Function function) {
  Raw raw{};
  const sendtable_status status = function(&raw);
  return {status, T{raw}};
}

/// Makes a call that writes a `T`, unless there is none.
template <class T, class Function> std::optional<T> if_present(Function function) {
  T value{};
  return function(&value) == SENDTABLE_STATUS_OK ? std::optional<T>(value) : std::nullopt;
}

} // namespace detail
} // namespace sendtable
