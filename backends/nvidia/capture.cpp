#include "nvidia/capture.hpp"

#include "fail.hpp"

namespace kiln::nvidia {

std::uint64_t id_of(CUstream stream) {
  unsigned long long id = 0;
  const BesideCapture beside;
  check(driver().cuStreamGetId(stream, &id), "identify a stream");
  return id;
}

void give_to_capture(CUstream stream, const std::shared_ptr<void>& needed) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  CUgraph graph = nullptr;
  check(driver().cuStreamGetCaptureInfo_v2(stream, &status, nullptr, &graph, nullptr, nullptr),
        "inspect a capture");
  if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
    fail(Status::failed, "an earlier error has invalidated the stream's capture: end it");

  using Share = std::shared_ptr<void>;
  auto* share = new Share(needed);
  const CUhostFn drop = [](void* erased) { delete static_cast<Share*>(erased); };
  CUuserObject object = nullptr;
  const CUresult created =
      driver().cuUserObjectCreate(&object, share, drop, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
  if (created != CUDA_SUCCESS) drop(share);
  check(created, "make an object for a graph to own");
  const CUresult moved =
      driver().cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
  if (moved != CUDA_SUCCESS) driver().cuUserObjectRelease(object, 1);
  check(moved, "give an object to a graph");
}

}  // namespace kiln::nvidia
