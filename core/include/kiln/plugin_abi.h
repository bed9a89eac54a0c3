/* The binary boundary between libkiln and a plugin: one exported function that returns one table.
 *
 * libkiln loads only a plugin of its own KILN_ABI_VERSION, so raise that with any change to the
 * table or to a record. Structured data crosses as records in the format of <kiln/sdk/wire.hpp>,
 * named below after their types in <kiln/sdk/>. Plugins written in C++ implement
 * <kiln/sdk/backend.hpp> and leave this table to the SDK. Any thread may make any call. */
#ifndef KILN_PLUGIN_ABI_H
#define KILN_PLUGIN_ABI_H

/* NOLINTBEGIN(modernize-*): this header is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KILN_ABI_VERSION 3

/* 0, or a value of kiln::Status. */
typedef int32_t kiln_abi_status;

/* A device, buffer, stream, event, module, kernel, launch config, bound launch or graph. libkiln
 * releases each exactly once, and before the object that it was made from. */
typedef struct kiln_abi_object kiln_abi_object;

typedef struct kiln_abi_bytes {
  const void* data;
  size_t size;
} kiln_abi_bytes;

/* Takes a call's result record or, if the call fails, its message. If one parameter of a variant
 * is at fault, a null character and that parameter's name follow the message. */
typedef struct kiln_abi_reply {
  void* context;
  void (*write)(void* context, kiln_abi_bytes bytes);
} kiln_abi_reply;

/* The most arguments that a kernel is given, so that a list of them fits on the stack. */
#define KILN_ABI_MAX_ARGUMENTS 256

/* What fills one parameter of a kernel. It is not a record, since a launch must not allocate. */
typedef struct kiln_abi_argument {
  const void* value; /* Null for a pointer into a buffer. */
  uint64_t size;     /* Of the value. */
  void* buffer;      /* The native handle. */
  uint64_t offset;   /* Into the buffer, in bytes. */
} kiln_abi_argument;

typedef struct kiln_abi_plugin {
  uint32_t struct_size;
  uint32_t version;

  /* These need no device. */
  /* -> Manifest */
  kiln_abi_status (*describe)(kiln_abi_reply* reply);
  /* An architecture's name -> Target */
  kiln_abi_status (*target)(kiln_abi_bytes architecture, kiln_abi_reply* reply);
  /* Problem, Target, Variant -> Candidate. A refusal is the status `unsupported`. */
  kiln_abi_status (*generate)(kiln_abi_bytes request, kiln_abi_reply* reply);

  /* Target, source -> Binary. `device` may be null. */
  kiln_abi_status (*compile)(kiln_abi_object* device, kiln_abi_bytes request,
                             kiln_abi_reply* reply);

  /* -> list of DeviceDescription */
  kiln_abi_status (*devices)(kiln_abi_reply* reply);
  /* Both -> DeviceDescription, Target */
  kiln_abi_status (*open)(int32_t index, kiln_abi_object** device, kiln_abi_reply* reply);
  kiln_abi_status (*adopt)(void* native_context, void* native_device, kiln_abi_object** device,
                           kiln_abi_reply* reply);
  void (*release)(kiln_abi_object* object);

  /* -> number of bytes */
  kiln_abi_status (*free_memory)(kiln_abi_object* device, kiln_abi_reply* reply);
  /* Both -> Extent */
  kiln_abi_status (*allocate)(kiln_abi_object* device, uint64_t bytes, kiln_abi_object** buffer,
                              kiln_abi_reply* reply);
  kiln_abi_status (*borrow_buffer)(kiln_abi_object* device, void* native, kiln_abi_object** buffer,
                                   kiln_abi_reply* reply);

  /* Both -> the native handle */
  kiln_abi_status (*create_stream)(kiln_abi_object* device, kiln_abi_object** stream,
                                   kiln_abi_reply* reply);
  kiln_abi_status (*borrow_stream)(kiln_abi_object* device, void* native, kiln_abi_object** stream,
                                   kiln_abi_reply* reply);
  /* Copy -> */
  kiln_abi_status (*copy)(kiln_abi_object* stream, kiln_abi_bytes copy, kiln_abi_reply* reply);
  kiln_abi_status (*synchronize_stream)(kiln_abi_object* stream, kiln_abi_reply* reply);

  /* Both -> the native handle */
  kiln_abi_status (*record)(kiln_abi_object* stream, kiln_abi_object** event,
                            kiln_abi_reply* reply);
  kiln_abi_status (*borrow_event)(kiln_abi_object* device, void* native, kiln_abi_object** event,
                                  kiln_abi_reply* reply);
  kiln_abi_status (*wait)(kiln_abi_object* stream, kiln_abi_object* event, kiln_abi_reply* reply);
  kiln_abi_status (*synchronize_event)(kiln_abi_object* event, kiln_abi_reply* reply);
  /* -> seconds */
  kiln_abi_status (*elapsed)(kiln_abi_object* start, kiln_abi_object* end, kiln_abi_reply* reply);

  kiln_abi_status (*load)(kiln_abi_object* device, kiln_abi_bytes code, kiln_abi_object** module,
                          kiln_abi_reply* reply);
  /* Name, whether its parameters are wanted -> KernelDescription, ParameterList */
  kiln_abi_status (*find_kernel)(kiln_abi_object* module, kiln_abi_bytes request,
                                 kiln_abi_object** kernel, kiln_abi_reply* reply);
  /* Family, layout, Operands -> Binding */
  kiln_abi_status (*bind)(kiln_abi_object* device, kiln_abi_bytes request, kiln_abi_reply* reply);
  /* LaunchConfig -> */
  kiln_abi_status (*prepare)(kiln_abi_object* kernel, kiln_abi_bytes request,
                             kiln_abi_object** config, kiln_abi_reply* reply);
  /* -> number of blocks */
  kiln_abi_status (*resident_blocks)(kiln_abi_object* config, kiln_abi_reply* reply);
  kiln_abi_status (*bind_arguments)(kiln_abi_object* config, const kiln_abi_argument* arguments,
                                    size_t count, kiln_abi_object** launch, kiln_abi_reply* reply);

  /* The hot paths. The first submits bound launches, in order. */
  kiln_abi_status (*launch)(kiln_abi_object* stream, kiln_abi_object* const* launches, size_t count,
                            kiln_abi_reply* reply);
  kiln_abi_status (*launch_unbound)(kiln_abi_object* stream, kiln_abi_object* config,
                                    const kiln_abi_argument* arguments, size_t count,
                                    kiln_abi_reply* reply);
  /* Calls `action(context)` with the device current. */
  kiln_abi_status (*while_current)(kiln_abi_object* device, void (*action)(void*), void* context,
                                   kiln_abi_reply* reply);
  /* -> DriverTiming */
  kiln_abi_status (*time_driver)(kiln_abi_object* stream, kiln_abi_object* config,
                                 const kiln_abi_argument* arguments, size_t count, int32_t repeats,
                                 kiln_abi_reply* reply);

  /* The launches outlive the graph. */
  kiln_abi_status (*create_graph)(kiln_abi_object* device, kiln_abi_object* const* launches,
                                  size_t count, kiln_abi_object** graph, kiln_abi_reply* reply);
  kiln_abi_status (*launch_graph)(kiln_abi_object* stream, kiln_abi_object* graph,
                                  kiln_abi_reply* reply);

  /* The first two are on the hot path, and so have no record. */
  kiln_abi_status (*stream_id)(kiln_abi_object* stream, uint64_t* id, kiln_abi_reply* reply);
  kiln_abi_status (*is_capturing)(kiln_abi_object* stream, int32_t* capturing,
                                  kiln_abi_reply* reply);
  /* Calls `abandon(context)` once, on any thread: when the graph that the stream is capturing is
   * gone, or if this call fails. */
  kiln_abi_status (*give_to_capture)(kiln_abi_object* stream, void (*abandon)(void*), void* context,
                                     kiln_abi_reply* reply);
} kiln_abi_plugin;

/* A plugin's only export. The table stays valid for the life of the process. */
__attribute__((visibility("default"))) const kiln_abi_plugin* kiln_plugin_entry(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
