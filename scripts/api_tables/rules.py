"""What the headers do not say: how long arrays are, what integers mean, what not to follow."""

# An array's name, and the parameters or fields that may give its length. With none of them
# beside it, the pointer leads to a single item.
COUNTS = {
    "capabilities|operations|resources|desc|desc_list|map|paramArray|paramsArray|mapInfoList"
    "|dsts|srcs|sizes|dptrs|strings|lengths|extSemArray|svm_pointers|binaries|binary_status":
        "count numExtSems numParams nbResources num_svm_pointers num_devices",
    "options|optionValues|options?_ptr|option_values|option_vals_pptr": "numOptions num_options",
    "jitOptions|jitOptionsValues": "numJitOptions",
    "libraryOptions|libraryOptionValues": "numLibraryOptions",
    "functions|kernels|nodes|p?[rR]ootNodes|p?[dD]ependentNodes":
        "numFunctions numKernels numNodes numRootNodes pNumRootNodes numDependentNodes "
        "pNumDependentNodes num_kernels,num_kernels_ret",
    "p?[dD]ependencies|dependencyData|edgeData|from|to":
        "numDependencies pNumDependencies numEdges numDependentNodes",
    "attributes|data|dataSizes|data_sizes": "numAttributes num_attributes",
    "attrs|attrsIdxs": "numAttrs",
    "prefetchLocs|prefetchLocIdxs": "numPrefetchLocs",
    "launchParamsList": "numDevices",
    "opList": "numOps",
    "result": "nbGroups",
    "execAffinityParams": "numExecAffinityParams",
    "globalDim|boxDim|elementStrides": "tensorRank",
    "globalStrides": "tensorRank-1",
    "pixelBox(Lower|Upper)Corner": "tensorRank-2",
    "pCudaDevices|pHipDevices": "pCudaDeviceCount,cudaDeviceCount pHipDeviceCount,hipDeviceCount",
    "name|pciBusId|device_arr|logBuffer|pLogBuffer": "len bufferSize",
    "cuMask": "cuMaskSize",
    "includeNames|headers": "numHeaders",
    "platforms|devices|out_devices|image_formats|gl_formats":
        "num_entries,num_platforms num_entries,num_devices num_devices,num_devices_ret "
        "num_entries,num_image_formats num_entries,num_texture_formats num_devices",
    "device_list": "num_devices",
    "input_headers|header_include_names": "num_input_headers",
    "input_programs": "num_input_programs",
    "event_list|event_wait_list": "num_events num_events_in_wait_list",
    "mem_objects|mem_list|args_mem_loc": "num_mem_objects num_objects",
    "queues": "num_queues",
    "sync_point_wait_list": "num_sync_points_in_wait_list",
    "sema_objects|sema_payload_list": "num_sema_objects",
    "(global|local|suggested_local)_work_(offset|size)": "work_dim",
}

# Parameters, as function.name, that are not what their C type suggests.
PARAMETERS = {
    # Their lengths are unknown, or they are handles.
    r".*\.(kernelParams|extra|args|modules|supportedArchs|array_region|mip_region|texRef|tex"
    r"|texref|src|deviceFunction|hostVar)": "x8",
    r"hipDrvLaunchKernelEx\.params": "x8",
    r"cuDeviceGetLuid\.luid": ">byte[8]",
    r".*GetBorderColor\.pBorderColor": ">f4[4]",
    r".*SetBorderColor\.pBorderColor": "<f4[4]",
    r".*Create\w*Program\w*\.(strings|binaries)": "<x8[{count}]",
    r".*rtcCreateProgram\.headers": "<x8[numHeaders]",
    r"cl.*\.((\w+_)?origin|region)": "<u8[3]",
    r"cl.*\.errcode_ret": "<cl_error",
    r"cl(GetSupportedGL|GetDeviceImageInfo|GetImageReq).*\.param_value": "x8",
    r"clGet.*\.param_value": ">data[param_value_size,param_value_size_ret]",
    r"clSetKernelArg\.arg_value": "<data[arg_size]",
    r"cl.*\.pattern": "<data[pattern_size]",
    r"clSetCommandQueueProperty\.old_properties": ">cl_command_queue_properties",
    r"cuGetExportTable\.pExportTableId": "<uuid",
}

# Pointers that lack `const` and still are read, so that a failed call shows them.
INPUTS = (r"\w*[oO]ption\w*|attributes|dataSizes|attrs\w*|launchParamsList|paramArray|opList"
          r"|mapInfoList|dsts|srcs|sizes|dptrs|resources|pAllocateArray|svm_pointers")

# Parameters that hold flags: the function, then an enum's name or a prefix of macros.
FLAGS = {
    r"cu(CtxCreate|CtxSetFlags|CtxGetFlags|DevicePrimaryCtx(SetFlags|GetState))": "CUctx_flags",
    r"cu(GreenCtx)?Stream(Create|GetFlags)": "CUstream_flags",
    r"cuEventCreate": "CUevent_flags",
    r"cuEventRecordWithFlags": "CUevent_record_flags",
    r"cuStreamWaitEvent": "CUevent_wait_flags",
    r"cuStreamWriteValue": "CUstreamWriteValue_flags",
    r"cu(MemAllocManaged|StreamAttachMemAsync)": "CUmemAttach_flags",
    r"cuIpcOpenMemHandle": "CUipcMem_flags",
    r"cuGetProcAddress": "CUdriverProcAddress_flags",
    r"cuGraphInstantiateWithFlags|cuGraphExecGetFlags": "CUgraphInstantiate_flags",
    r"cuGraphDebugDotPrint": "CUgraphDebugDot_flags",
    r"cuOccupancy": "CUoccupancy_flags",
    r"cuStreamUpdateCaptureDependencies": "CUstreamUpdateCaptureDependencies_flags",
    r"cuMemHost(Alloc|GetFlags)": "CU_MEMHOSTALLOC_",
    r"cuMemHostRegister": "CU_MEMHOSTREGISTER_",
    r"cuTexRef[SG]etFlags": "CU_TRSF_",
    r"hipStream(CreateWith(Flags|Priority)|GetFlags)": "hipStream(?=Default|NonBlocking)",
    r"hipEventCreateWithFlags": "hipEvent(?!Record|Wait)",
    r"hipHost(Malloc|Alloc|GetFlags)": "hipHostMalloc",
    r"hipHostRegister": "hipHostRegister",
    r"hip(MallocManaged|StreamAttachMemAsync)": "hipMemAttach",
    r"hipExtMallocWithFlags": "hipDeviceMalloc",
    r"hip[SG]etDeviceFlags": "hipDevice(?=Schedule[ASYB]|MapHost)",
}

# The types of the names in OpenCL's lists of properties.
PROPERTY_GROUPS = r"cl_((context|queue|mem|device_partition)_propert|(command_queue|sampler)_info)"

# Union members whose names are not the end of the enumerator that selects them.
MEMBERS = {
    "clusterDim": "ATTRIBUTE_CLUSTER_DIMENSION", "syncPolicy": "SYNCHRONIZATION_POLICY",
    "clusterSchedulingPolicyPreference": "CLUSTER_SCHEDULING_POLICY_PREFERENCE",
    "programmaticStreamSerializationAllowed": "PROGRAMMATIC_STREAM_SERIALIZATION",
    "preferredClusterDim": "PREFERRED_CLUSTER_DIMENSION", "mipmap": "MIPMAPPED_ARRAY",
    "sharedMemCarveout": "PREFERRED_SHARED_MEMORY_CARVEOUT", "array": "TYPE_ARRAY",
    "ptr": "POINTER", "eventWait": "WAIT_EVENT", "extSemSignal": "EXT_SEMAS_SIGNAL",
    "extSemWait": "EXT_SEMAS_WAIT", "alloc": "MEM_ALLOC", "free": "MEM_FREE",
    "memOp": "BATCH_MEM_OP",
}

# Calls that compiled code makes as it loads, whether or not it will use a GPU.
PASSIVE = r"__hip"

# Only the OpenCL loader's own symbols can be linked to; others come from a look-up function.
EXTENSIONS = r"cl(?!CreateFromEGL|\w+EGL(Sync|Objects)|\w+GL(sync|Context)\w*KHR" \
    r"|CreateSubDevicesEXT|Re\w+DeviceEXT|GetKernelSubGroupInfoKHR)\w+(KHR|EXT|QCOM|IMG|ARM|INTEL" \
    r"|APPLE)|clSetMemObjectDestructorAPPLE"

HIP_PER_THREAD = """
    hipEventRecord hipGetDriverEntryPoint hipGetProcAddress hipGraphLaunch
    hipLaunchCooperativeKernel hipLaunchHostFunc hipLaunchKernel
    hipMemcpy hipMemcpy2D hipMemcpy2DAsync hipMemcpy2DFromArray hipMemcpy2DFromArrayAsync
    hipMemcpy2DToArray hipMemcpy2DToArrayAsync hipMemcpy3D hipMemcpy3DAsync hipMemcpyAsync
    hipMemcpyFromArray hipMemcpyFromSymbol hipMemcpyFromSymbolAsync hipMemcpyToSymbol
    hipMemcpyToSymbolAsync hipMemset hipMemset2D hipMemset2DAsync hipMemset3D hipMemset3DAsync
    hipMemsetAsync hipStreamAddCallback hipStreamBeginCapture hipStreamEndCapture
    hipStreamGetCaptureInfo hipStreamGetCaptureInfo_v2 hipStreamGetFlags hipStreamGetPriority
    hipStreamIsCapturing hipStreamQuery hipStreamSynchronize hipStreamWaitEvent""".split()

LAUNCH = "ModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_"
HIP_MANGLED = {
    f"_Z24hipExt{LAUNCH}j": "hipExtModuleLaunchKernel",
    f"_Z24hipHcc{LAUNCH}": "hipHccModuleLaunchKernel",
    "_Z22hipCreateSurfaceObjectPP13__hip_surfacePK15hipResourceDesc": "hipCreateSurfaceObject",
    "_Z23hipDestroySurfaceObjectP13__hip_surface": "hipDestroySurfaceObject",
}
