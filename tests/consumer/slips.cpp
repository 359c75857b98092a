// Common slips. With SLIP set to one's number, the compiler must give one error, which says what
// to write.

#include <evidence/evidence.hpp>

namespace ev = evidence;

void slip(const Eigen::MatrixXd& x, const Eigen::VectorXd& t) {
#if SLIP == 1
  ev::fit(x, t).predict(0.5).mean();
#elif SLIP == 2
  ev::fit_additive({ev::smooth(0)}, x, t, ev::FitOptions{});
#elif SLIP == 3
  ev::fit(x, Eigen::VectorXf(t.size()));
#else
  ev::fit(x, t).predict_one(0.5).mean();
#endif
}
