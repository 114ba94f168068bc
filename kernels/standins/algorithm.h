// What device code takes from <algorithm>. cuda::std has these too, but takes ten times as long to compile.
#pragma once

namespace std {
template <class T> __device__ constexpr const T &min(const T &a, const T &b) { return b < a ? b : a; }
template <class T> __device__ constexpr const T &max(const T &a, const T &b) { return a < b ? b : a; }

template <class T> __device__ constexpr T min(initializer_list<T> values) {
  T least = *values.begin();
  for (const T &value : values) least = min(least, value);
  return least;
}

template <class T> __device__ constexpr T max(initializer_list<T> values) {
  T most = *values.begin();
  for (const T &value : values) most = max(most, value);
  return most;
}

template <class T> __device__ constexpr const T &clamp(const T &value, const T &low, const T &high) {
  return value < low ? low : high < value ? high : value;
}

template <class T> __device__ constexpr void swap(T &a, T &b) {
  T held = static_cast<T &&>(a);
  a = static_cast<T &&>(b);
  b = static_cast<T &&>(held);
}
} // namespace std
