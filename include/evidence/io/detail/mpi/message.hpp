#pragma once

// A summary as one array of numbers.

#include <evidence/statistics/detail/summary.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace evidence::detail::mpi {

/// Calls visit(numbers, count) on the parts whose sizes the head of a message gives.
template <class Real, class Visit>
void for_each_part(Summary<Real>& summary, const Visit& visit) {
  Scatter<Real>& scatter = summary.scatter;
  for (Real* part : {&summary.count, &summary.weight, &summary.log_precision, &scatter.gram_error,
                     &summary.feature_size.roots, &summary.feature_size.rows,
                     &summary.target_size.roots, &summary.target_size.rows}) {
    visit(part, 1);
  }
  for (Vector<Real>* part :
       {&summary.fingerprints, &summary.mean, &summary.mean_low, &scatter.units}) {
    visit(part->data(), part->size());
  }
  visit(scatter.square.data(), scatter.square.size());
  for (Index j = 0; j < summary.cols() && scatter.pending_count > 0; ++j) {
    visit(&scatter.pending(0, j), scatter.pending_count);
  }
}

/// At most 2 (columns + targets + 2)^2 numbers, however many rows there are.
template <class Real>
std::vector<Real> pack(Summary<Real> summary) {
  Scatter<Real>& scatter = summary.scatter;
  if (scatter.pending_count > summary.cols()) scatter.fold();
  std::vector<Real> message{
      static_cast<Real>(summary.rows), static_cast<Real>(scatter.square.rows()),
      static_cast<Real>(scatter.units.size()), static_cast<Real>(scatter.pending_count)};
  for_each_part(summary, [&](const Real* part, Index count) {
    message.insert(message.end(), part, part + count);
  });
  return message;
}

/// `like` has the sender's shape and form, and the receiver's options.
template <class Real>
Summary<Real> unpack(const std::vector<Real>& message, const Summary<Real>& like) {
  Summary<Real> summary(like.features, like.options);
  const Real* next = message.data();
  summary.rows = static_cast<std::int64_t>(*next++);
  summary.require_room(0);
  const auto side = static_cast<Index>(*next++);
  summary.scatter.square.resize(side, side);
  summary.scatter.units.resize(static_cast<Index>(*next++));
  summary.scatter.append(static_cast<Index>(*next++));
  for_each_part(summary, [&](Real* part, Index count) {
    std::copy_n(next, count, part);
    next += count;
  });
  return summary;
}

}  // namespace evidence::detail::mpi
