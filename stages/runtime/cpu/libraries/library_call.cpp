#include "stages/runtime/cpu/libraries/library_call.hpp"
#include "stages/runtime/cpu/cudart/failed_calls.hpp"

namespace stages::cpu {

int library_api(const Body& body, const Translation& translation, Origin origin) {
  int code = translation.other.code;
  api_despite_fault(
      [&](Context& state) {
        try {
          state.require_no_old_fault();
          body(state);
          code = 0;
        } catch (const LibraryFailure& failure) {
          code = failure.status.code;
          note_failed_library_call(failure.status.name, failure.reason);
        } catch (const Failure& failure) {
          const Status status = failure.error == cudaErrorInvalidResourceHandle
                                    ? translation.bad_handle
                                : failure.error == cudaErrorInvalidValue ? translation.bad_value
                                                                         : translation.other;
          code = status.code;
          if (failure.error != state.sticky_error)
            note_failed_library_call(status.name, failure.reason);
        }
      },
      origin);
  return code;
}

}  // namespace stages::cpu
