#pragma once

#include <evidence/detail/types.hpp>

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
  Packet abs() const { return {Eigen::internal::pabs(values)}; }
  T sum() const { return Eigen::internal::predux(values); }

  void add_product(const Packet& a, const Packet& b) {
    values = Eigen::internal::pmadd(a.values, b.values, values);
  }
};

}  // namespace evidence::detail
