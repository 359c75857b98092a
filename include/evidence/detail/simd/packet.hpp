#pragma once

#include <evidence/detail/types.hpp>

// Vector code is inlined into the one function that carries the target attribute. Vectors pass
// by reference only, as their calling convention depends on the target.
#ifdef __GNUC__
#define EVIDENCE_SIMD __attribute__((always_inline)) inline
#define EVIDENCE_UNROLL _Pragma("GCC unroll 16")
#else
#define EVIDENCE_SIMD inline
#define EVIDENCE_UNROLL
#endif

namespace evidence::detail {

/// The widest register that the compiler's own flags allow, of at most `Most` values. The portable
/// kernels are written in these, as Eigen's expressions are, and compile many times faster.
template <class T, int Most = 16>
struct Packet {
  using Values = typename Eigen::internal::find_best_packet<T, Most>::type;
  static constexpr int size = Eigen::internal::unpacket_traits<Values>::size;

  Values values = Eigen::internal::pset1<Values>(T{0});

  static Packet of(T value) { return {Eigen::internal::pset1<Values>(value)}; }
  static Packet load(const T* from) { return {Eigen::internal::ploadu<Values>(from)}; }
  void store(T* to) const { Eigen::internal::pstoreu(to, values); }

  Packet operator+(const Packet& b) const { return {Eigen::internal::padd(values, b.values)}; }
  Packet operator-(const Packet& b) const { return {Eigen::internal::psub(values, b.values)}; }
  Packet operator*(const Packet& b) const { return {Eigen::internal::pmul(values, b.values)}; }
  Packet operator-(T b) const { return *this - of(b); }
  Packet operator*(T b) const { return *this * of(b); }
  void operator+=(const Packet& b) { *this = *this + b; }
  void operator-=(const Packet& b) { *this = *this - b; }
  void operator*=(const Packet& b) { *this = *this * b; }
  T sum() const { return Eigen::internal::predux(values); }

  void add_product(const Packet& a, const Packet& b) {
    values = Eigen::internal::pmadd(a.values, b.values, values);
  }
};

template <class T, int Bytes>
struct Lanes;

/// The register of the portable path, with no more values than divide a strip's rows.
template <class T>
struct Lanes<T, 0> {
  using Vec = Packet<T, 8>;
  static constexpr int size = Vec::size;

  static void load(Vec& to, const T* from) { to = Vec::load(from); }
  static void store(T* to, const Vec& from) { from.store(to); }
  static T sum(const Vec& vector) { return vector.sum(); }
  static void make_positive(Vec& vector) { vector.values = Eigen::internal::pabs(vector.values); }
};

}  // namespace evidence::detail
