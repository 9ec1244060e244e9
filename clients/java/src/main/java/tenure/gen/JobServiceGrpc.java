package tenure.gen;

import static io.grpc.MethodDescriptor.generateFullMethodName;

/**
 * <pre>
 * Jobs that run once across a fleet. One worker produces a run's items, and then all workers consume them.
 * A job's name is any text of 1 to 480 bytes. An item is text of up to 64 KiB, which the SDKs write as JSON. A call
 * that fails as unavailable is safe to repeat.
 * </pre>
 */
@io.grpc.stub.annotations.GrpcGenerated
public final class JobServiceGrpc {

  private JobServiceGrpc() {}

  public static final java.lang.String SERVICE_NAME = "tenure.v1.JobService";

  // Static method descriptors that strictly reflect the proto.
  private static volatile io.grpc.MethodDescriptor<tenure.gen.DefineJobRequest,
      tenure.gen.DefineJobResponse> getDefineJobMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "DefineJob",
      requestType = tenure.gen.DefineJobRequest.class,
      responseType = tenure.gen.DefineJobResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<tenure.gen.DefineJobRequest,
      tenure.gen.DefineJobResponse> getDefineJobMethod() {
    io.grpc.MethodDescriptor<tenure.gen.DefineJobRequest, tenure.gen.DefineJobResponse> getDefineJobMethod;
    if ((getDefineJobMethod = JobServiceGrpc.getDefineJobMethod) == null) {
      synchronized (JobServiceGrpc.class) {
        if ((getDefineJobMethod = JobServiceGrpc.getDefineJobMethod) == null) {
          JobServiceGrpc.getDefineJobMethod = getDefineJobMethod =
              io.grpc.MethodDescriptor.<tenure.gen.DefineJobRequest, tenure.gen.DefineJobResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "DefineJob"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.DefineJobRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.DefineJobResponse.getDefaultInstance()))
              .setSchemaDescriptor(new JobServiceMethodDescriptorSupplier("DefineJob"))
              .build();
        }
      }
    }
    return getDefineJobMethod;
  }

  private static volatile io.grpc.MethodDescriptor<tenure.gen.WorkRequest,
      tenure.gen.WorkResponse> getWorkMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Work",
      requestType = tenure.gen.WorkRequest.class,
      responseType = tenure.gen.WorkResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<tenure.gen.WorkRequest,
      tenure.gen.WorkResponse> getWorkMethod() {
    io.grpc.MethodDescriptor<tenure.gen.WorkRequest, tenure.gen.WorkResponse> getWorkMethod;
    if ((getWorkMethod = JobServiceGrpc.getWorkMethod) == null) {
      synchronized (JobServiceGrpc.class) {
        if ((getWorkMethod = JobServiceGrpc.getWorkMethod) == null) {
          JobServiceGrpc.getWorkMethod = getWorkMethod =
              io.grpc.MethodDescriptor.<tenure.gen.WorkRequest, tenure.gen.WorkResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Work"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.WorkRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.WorkResponse.getDefaultInstance()))
              .setSchemaDescriptor(new JobServiceMethodDescriptorSupplier("Work"))
              .build();
        }
      }
    }
    return getWorkMethod;
  }

  private static volatile io.grpc.MethodDescriptor<tenure.gen.AddItemsRequest,
      tenure.gen.AddItemsResponse> getAddItemsMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "AddItems",
      requestType = tenure.gen.AddItemsRequest.class,
      responseType = tenure.gen.AddItemsResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<tenure.gen.AddItemsRequest,
      tenure.gen.AddItemsResponse> getAddItemsMethod() {
    io.grpc.MethodDescriptor<tenure.gen.AddItemsRequest, tenure.gen.AddItemsResponse> getAddItemsMethod;
    if ((getAddItemsMethod = JobServiceGrpc.getAddItemsMethod) == null) {
      synchronized (JobServiceGrpc.class) {
        if ((getAddItemsMethod = JobServiceGrpc.getAddItemsMethod) == null) {
          JobServiceGrpc.getAddItemsMethod = getAddItemsMethod =
              io.grpc.MethodDescriptor.<tenure.gen.AddItemsRequest, tenure.gen.AddItemsResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "AddItems"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.AddItemsRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.AddItemsResponse.getDefaultInstance()))
              .setSchemaDescriptor(new JobServiceMethodDescriptorSupplier("AddItems"))
              .build();
        }
      }
    }
    return getAddItemsMethod;
  }

  private static volatile io.grpc.MethodDescriptor<tenure.gen.TriggerRunRequest,
      tenure.gen.TriggerRunResponse> getTriggerRunMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "TriggerRun",
      requestType = tenure.gen.TriggerRunRequest.class,
      responseType = tenure.gen.TriggerRunResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<tenure.gen.TriggerRunRequest,
      tenure.gen.TriggerRunResponse> getTriggerRunMethod() {
    io.grpc.MethodDescriptor<tenure.gen.TriggerRunRequest, tenure.gen.TriggerRunResponse> getTriggerRunMethod;
    if ((getTriggerRunMethod = JobServiceGrpc.getTriggerRunMethod) == null) {
      synchronized (JobServiceGrpc.class) {
        if ((getTriggerRunMethod = JobServiceGrpc.getTriggerRunMethod) == null) {
          JobServiceGrpc.getTriggerRunMethod = getTriggerRunMethod =
              io.grpc.MethodDescriptor.<tenure.gen.TriggerRunRequest, tenure.gen.TriggerRunResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "TriggerRun"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.TriggerRunRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.TriggerRunResponse.getDefaultInstance()))
              .setSchemaDescriptor(new JobServiceMethodDescriptorSupplier("TriggerRun"))
              .build();
        }
      }
    }
    return getTriggerRunMethod;
  }

  private static volatile io.grpc.MethodDescriptor<tenure.gen.RetryRunRequest,
      tenure.gen.RetryRunResponse> getRetryRunMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "RetryRun",
      requestType = tenure.gen.RetryRunRequest.class,
      responseType = tenure.gen.RetryRunResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<tenure.gen.RetryRunRequest,
      tenure.gen.RetryRunResponse> getRetryRunMethod() {
    io.grpc.MethodDescriptor<tenure.gen.RetryRunRequest, tenure.gen.RetryRunResponse> getRetryRunMethod;
    if ((getRetryRunMethod = JobServiceGrpc.getRetryRunMethod) == null) {
      synchronized (JobServiceGrpc.class) {
        if ((getRetryRunMethod = JobServiceGrpc.getRetryRunMethod) == null) {
          JobServiceGrpc.getRetryRunMethod = getRetryRunMethod =
              io.grpc.MethodDescriptor.<tenure.gen.RetryRunRequest, tenure.gen.RetryRunResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "RetryRun"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.RetryRunRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.RetryRunResponse.getDefaultInstance()))
              .setSchemaDescriptor(new JobServiceMethodDescriptorSupplier("RetryRun"))
              .build();
        }
      }
    }
    return getRetryRunMethod;
  }

  private static volatile io.grpc.MethodDescriptor<tenure.gen.CancelRunRequest,
      tenure.gen.CancelRunResponse> getCancelRunMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "CancelRun",
      requestType = tenure.gen.CancelRunRequest.class,
      responseType = tenure.gen.CancelRunResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<tenure.gen.CancelRunRequest,
      tenure.gen.CancelRunResponse> getCancelRunMethod() {
    io.grpc.MethodDescriptor<tenure.gen.CancelRunRequest, tenure.gen.CancelRunResponse> getCancelRunMethod;
    if ((getCancelRunMethod = JobServiceGrpc.getCancelRunMethod) == null) {
      synchronized (JobServiceGrpc.class) {
        if ((getCancelRunMethod = JobServiceGrpc.getCancelRunMethod) == null) {
          JobServiceGrpc.getCancelRunMethod = getCancelRunMethod =
              io.grpc.MethodDescriptor.<tenure.gen.CancelRunRequest, tenure.gen.CancelRunResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "CancelRun"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.CancelRunRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.CancelRunResponse.getDefaultInstance()))
              .setSchemaDescriptor(new JobServiceMethodDescriptorSupplier("CancelRun"))
              .build();
        }
      }
    }
    return getCancelRunMethod;
  }

  private static volatile io.grpc.MethodDescriptor<tenure.gen.DeleteJobRequest,
      tenure.gen.DeleteJobResponse> getDeleteJobMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "DeleteJob",
      requestType = tenure.gen.DeleteJobRequest.class,
      responseType = tenure.gen.DeleteJobResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<tenure.gen.DeleteJobRequest,
      tenure.gen.DeleteJobResponse> getDeleteJobMethod() {
    io.grpc.MethodDescriptor<tenure.gen.DeleteJobRequest, tenure.gen.DeleteJobResponse> getDeleteJobMethod;
    if ((getDeleteJobMethod = JobServiceGrpc.getDeleteJobMethod) == null) {
      synchronized (JobServiceGrpc.class) {
        if ((getDeleteJobMethod = JobServiceGrpc.getDeleteJobMethod) == null) {
          JobServiceGrpc.getDeleteJobMethod = getDeleteJobMethod =
              io.grpc.MethodDescriptor.<tenure.gen.DeleteJobRequest, tenure.gen.DeleteJobResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "DeleteJob"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.DeleteJobRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.DeleteJobResponse.getDefaultInstance()))
              .setSchemaDescriptor(new JobServiceMethodDescriptorSupplier("DeleteJob"))
              .build();
        }
      }
    }
    return getDeleteJobMethod;
  }

  private static volatile io.grpc.MethodDescriptor<tenure.gen.ListJobsRequest,
      tenure.gen.ListJobsResponse> getListJobsMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "ListJobs",
      requestType = tenure.gen.ListJobsRequest.class,
      responseType = tenure.gen.ListJobsResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<tenure.gen.ListJobsRequest,
      tenure.gen.ListJobsResponse> getListJobsMethod() {
    io.grpc.MethodDescriptor<tenure.gen.ListJobsRequest, tenure.gen.ListJobsResponse> getListJobsMethod;
    if ((getListJobsMethod = JobServiceGrpc.getListJobsMethod) == null) {
      synchronized (JobServiceGrpc.class) {
        if ((getListJobsMethod = JobServiceGrpc.getListJobsMethod) == null) {
          JobServiceGrpc.getListJobsMethod = getListJobsMethod =
              io.grpc.MethodDescriptor.<tenure.gen.ListJobsRequest, tenure.gen.ListJobsResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "ListJobs"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.ListJobsRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.ListJobsResponse.getDefaultInstance()))
              .setSchemaDescriptor(new JobServiceMethodDescriptorSupplier("ListJobs"))
              .build();
        }
      }
    }
    return getListJobsMethod;
  }

  private static volatile io.grpc.MethodDescriptor<tenure.gen.ListRunsRequest,
      tenure.gen.ListRunsResponse> getListRunsMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "ListRuns",
      requestType = tenure.gen.ListRunsRequest.class,
      responseType = tenure.gen.ListRunsResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<tenure.gen.ListRunsRequest,
      tenure.gen.ListRunsResponse> getListRunsMethod() {
    io.grpc.MethodDescriptor<tenure.gen.ListRunsRequest, tenure.gen.ListRunsResponse> getListRunsMethod;
    if ((getListRunsMethod = JobServiceGrpc.getListRunsMethod) == null) {
      synchronized (JobServiceGrpc.class) {
        if ((getListRunsMethod = JobServiceGrpc.getListRunsMethod) == null) {
          JobServiceGrpc.getListRunsMethod = getListRunsMethod =
              io.grpc.MethodDescriptor.<tenure.gen.ListRunsRequest, tenure.gen.ListRunsResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "ListRuns"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.ListRunsRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.ListRunsResponse.getDefaultInstance()))
              .setSchemaDescriptor(new JobServiceMethodDescriptorSupplier("ListRuns"))
              .build();
        }
      }
    }
    return getListRunsMethod;
  }

  private static volatile io.grpc.MethodDescriptor<tenure.gen.ListSetAsideRequest,
      tenure.gen.ListSetAsideResponse> getListSetAsideMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "ListSetAside",
      requestType = tenure.gen.ListSetAsideRequest.class,
      responseType = tenure.gen.ListSetAsideResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<tenure.gen.ListSetAsideRequest,
      tenure.gen.ListSetAsideResponse> getListSetAsideMethod() {
    io.grpc.MethodDescriptor<tenure.gen.ListSetAsideRequest, tenure.gen.ListSetAsideResponse> getListSetAsideMethod;
    if ((getListSetAsideMethod = JobServiceGrpc.getListSetAsideMethod) == null) {
      synchronized (JobServiceGrpc.class) {
        if ((getListSetAsideMethod = JobServiceGrpc.getListSetAsideMethod) == null) {
          JobServiceGrpc.getListSetAsideMethod = getListSetAsideMethod =
              io.grpc.MethodDescriptor.<tenure.gen.ListSetAsideRequest, tenure.gen.ListSetAsideResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "ListSetAside"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.ListSetAsideRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.ListSetAsideResponse.getDefaultInstance()))
              .setSchemaDescriptor(new JobServiceMethodDescriptorSupplier("ListSetAside"))
              .build();
        }
      }
    }
    return getListSetAsideMethod;
  }

  private static volatile io.grpc.MethodDescriptor<tenure.gen.OncePerRequest,
      tenure.gen.OncePerResponse> getOncePerMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "OncePer",
      requestType = tenure.gen.OncePerRequest.class,
      responseType = tenure.gen.OncePerResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<tenure.gen.OncePerRequest,
      tenure.gen.OncePerResponse> getOncePerMethod() {
    io.grpc.MethodDescriptor<tenure.gen.OncePerRequest, tenure.gen.OncePerResponse> getOncePerMethod;
    if ((getOncePerMethod = JobServiceGrpc.getOncePerMethod) == null) {
      synchronized (JobServiceGrpc.class) {
        if ((getOncePerMethod = JobServiceGrpc.getOncePerMethod) == null) {
          JobServiceGrpc.getOncePerMethod = getOncePerMethod =
              io.grpc.MethodDescriptor.<tenure.gen.OncePerRequest, tenure.gen.OncePerResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "OncePer"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.OncePerRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.OncePerResponse.getDefaultInstance()))
              .setSchemaDescriptor(new JobServiceMethodDescriptorSupplier("OncePer"))
              .build();
        }
      }
    }
    return getOncePerMethod;
  }

  /**
   * Creates a new async stub that supports all call types for the service
   */
  public static JobServiceStub newStub(io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<JobServiceStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<JobServiceStub>() {
        @java.lang.Override
        public JobServiceStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new JobServiceStub(channel, callOptions);
        }
      };
    return JobServiceStub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports all types of calls on the service
   */
  public static JobServiceBlockingV2Stub newBlockingV2Stub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<JobServiceBlockingV2Stub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<JobServiceBlockingV2Stub>() {
        @java.lang.Override
        public JobServiceBlockingV2Stub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new JobServiceBlockingV2Stub(channel, callOptions);
        }
      };
    return JobServiceBlockingV2Stub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports unary and streaming output calls on the service
   */
  public static JobServiceBlockingStub newBlockingStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<JobServiceBlockingStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<JobServiceBlockingStub>() {
        @java.lang.Override
        public JobServiceBlockingStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new JobServiceBlockingStub(channel, callOptions);
        }
      };
    return JobServiceBlockingStub.newStub(factory, channel);
  }

  /**
   * Creates a new ListenableFuture-style stub that supports unary calls on the service
   */
  public static JobServiceFutureStub newFutureStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<JobServiceFutureStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<JobServiceFutureStub>() {
        @java.lang.Override
        public JobServiceFutureStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new JobServiceFutureStub(channel, callOptions);
        }
      };
    return JobServiceFutureStub.newStub(factory, channel);
  }

  /**
   * <pre>
   * Jobs that run once across a fleet. One worker produces a run's items, and then all workers consume them.
   * A job's name is any text of 1 to 480 bytes. An item is text of up to 64 KiB, which the SDKs write as JSON. A call
   * that fails as unavailable is safe to repeat.
   * </pre>
   */
  public interface AsyncService {

    /**
     * <pre>
     * Creates a job, or changes the settings that are given. A worker calls it after each grant, since Redis may have forgotten.
     * </pre>
     */
    default void defineJob(tenure.gen.DefineJobRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.DefineJobResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getDefineJobMethod(), responseObserver);
    }

    /**
     * <pre>
     * Reports on the worker's last claim, and waits up to 2 s for its next.
     * A worker is a shared grant of the job's `worker_lock`. It has one claim at a time, which ends with the grant.
     * After LOCK_LOST or NOT_FOUND, release the grant and take a new one.
     * </pre>
     */
    default void work(tenure.gen.WorkRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.WorkResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getWorkMethod(), responseObserver);
    }

    /**
     * <pre>
     * Adds to the list of a run that the worker has claimed to produce. After LOCK_LOST, stop producing.
     * </pre>
     */
    default void addItems(tenure.gen.AddItemsRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.AddItemsResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getAddItemsMethod(), responseObserver);
    }

    /**
     * <pre>
     * Queues a run.
     * </pre>
     */
    default void triggerRun(tenure.gen.TriggerRunRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.TriggerRunResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getTriggerRunMethod(), responseObserver);
    }

    /**
     * <pre>
     * Queues a failed run again, with the items that it set aside.
     * </pre>
     */
    default void retryRun(tenure.gen.RetryRunRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.RetryRunResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getRetryRunMethod(), responseObserver);
    }

    /**
     * <pre>
     * Drops the items that nobody has claimed. The run ends once the claims under way have.
     * </pre>
     */
    default void cancelRun(tenure.gen.CancelRunRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.CancelRunResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getCancelRunMethod(), responseObserver);
    }

    /**
     * <pre>
     * Forgets a job that has no workers, with its runs and keys.
     * </pre>
     */
    default void deleteJob(tenure.gen.DeleteJobRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.DeleteJobResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getDeleteJobMethod(), responseObserver);
    }

    /**
     * <pre>
     * One page of jobs, in no order. A job can appear on two pages.
     * </pre>
     */
    default void listJobs(tenure.gen.ListJobsRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.ListJobsResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getListJobsMethod(), responseObserver);
    }

    /**
     * <pre>
     * The runs that are queued, under way or kept as history, newest first.
     * </pre>
     */
    default void listRuns(tenure.gen.ListRunsRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.ListRunsResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getListRunsMethod(), responseObserver);
    }

    /**
     * <pre>
     * One page of the items that a run has set aside.
     * </pre>
     */
    default void listSetAside(tenure.gen.ListSetAsideRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.ListSetAsideResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getListSetAsideMethod(), responseObserver);
    }

    /**
     * <pre>
     * For work that each host starts by its own clock: whether this caller is the one to do it in this period.
     * </pre>
     */
    default void oncePer(tenure.gen.OncePerRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.OncePerResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getOncePerMethod(), responseObserver);
    }
  }

  /**
   * Base class for the server implementation of the service JobService.
   * <pre>
   * Jobs that run once across a fleet. One worker produces a run's items, and then all workers consume them.
   * A job's name is any text of 1 to 480 bytes. An item is text of up to 64 KiB, which the SDKs write as JSON. A call
   * that fails as unavailable is safe to repeat.
   * </pre>
   */
  public static abstract class JobServiceImplBase
      implements io.grpc.BindableService, AsyncService {

    @java.lang.Override public final io.grpc.ServerServiceDefinition bindService() {
      return JobServiceGrpc.bindService(this);
    }
  }

  /**
   * A stub to allow clients to do asynchronous rpc calls to service JobService.
   * <pre>
   * Jobs that run once across a fleet. One worker produces a run's items, and then all workers consume them.
   * A job's name is any text of 1 to 480 bytes. An item is text of up to 64 KiB, which the SDKs write as JSON. A call
   * that fails as unavailable is safe to repeat.
   * </pre>
   */
  public static final class JobServiceStub
      extends io.grpc.stub.AbstractAsyncStub<JobServiceStub> {
    private JobServiceStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected JobServiceStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new JobServiceStub(channel, callOptions);
    }

    /**
     * <pre>
     * Creates a job, or changes the settings that are given. A worker calls it after each grant, since Redis may have forgotten.
     * </pre>
     */
    public void defineJob(tenure.gen.DefineJobRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.DefineJobResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getDefineJobMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Reports on the worker's last claim, and waits up to 2 s for its next.
     * A worker is a shared grant of the job's `worker_lock`. It has one claim at a time, which ends with the grant.
     * After LOCK_LOST or NOT_FOUND, release the grant and take a new one.
     * </pre>
     */
    public void work(tenure.gen.WorkRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.WorkResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getWorkMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Adds to the list of a run that the worker has claimed to produce. After LOCK_LOST, stop producing.
     * </pre>
     */
    public void addItems(tenure.gen.AddItemsRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.AddItemsResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getAddItemsMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Queues a run.
     * </pre>
     */
    public void triggerRun(tenure.gen.TriggerRunRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.TriggerRunResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getTriggerRunMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Queues a failed run again, with the items that it set aside.
     * </pre>
     */
    public void retryRun(tenure.gen.RetryRunRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.RetryRunResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getRetryRunMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Drops the items that nobody has claimed. The run ends once the claims under way have.
     * </pre>
     */
    public void cancelRun(tenure.gen.CancelRunRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.CancelRunResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getCancelRunMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Forgets a job that has no workers, with its runs and keys.
     * </pre>
     */
    public void deleteJob(tenure.gen.DeleteJobRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.DeleteJobResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getDeleteJobMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * One page of jobs, in no order. A job can appear on two pages.
     * </pre>
     */
    public void listJobs(tenure.gen.ListJobsRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.ListJobsResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getListJobsMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * The runs that are queued, under way or kept as history, newest first.
     * </pre>
     */
    public void listRuns(tenure.gen.ListRunsRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.ListRunsResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getListRunsMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * One page of the items that a run has set aside.
     * </pre>
     */
    public void listSetAside(tenure.gen.ListSetAsideRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.ListSetAsideResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getListSetAsideMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * For work that each host starts by its own clock: whether this caller is the one to do it in this period.
     * </pre>
     */
    public void oncePer(tenure.gen.OncePerRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.OncePerResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getOncePerMethod(), getCallOptions()), request, responseObserver);
    }
  }

  /**
   * A stub to allow clients to do synchronous rpc calls to service JobService.
   * <pre>
   * Jobs that run once across a fleet. One worker produces a run's items, and then all workers consume them.
   * A job's name is any text of 1 to 480 bytes. An item is text of up to 64 KiB, which the SDKs write as JSON. A call
   * that fails as unavailable is safe to repeat.
   * </pre>
   */
  public static final class JobServiceBlockingV2Stub
      extends io.grpc.stub.AbstractBlockingStub<JobServiceBlockingV2Stub> {
    private JobServiceBlockingV2Stub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected JobServiceBlockingV2Stub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new JobServiceBlockingV2Stub(channel, callOptions);
    }

    /**
     * <pre>
     * Creates a job, or changes the settings that are given. A worker calls it after each grant, since Redis may have forgotten.
     * </pre>
     */
    public tenure.gen.DefineJobResponse defineJob(tenure.gen.DefineJobRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getDefineJobMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Reports on the worker's last claim, and waits up to 2 s for its next.
     * A worker is a shared grant of the job's `worker_lock`. It has one claim at a time, which ends with the grant.
     * After LOCK_LOST or NOT_FOUND, release the grant and take a new one.
     * </pre>
     */
    public tenure.gen.WorkResponse work(tenure.gen.WorkRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getWorkMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Adds to the list of a run that the worker has claimed to produce. After LOCK_LOST, stop producing.
     * </pre>
     */
    public tenure.gen.AddItemsResponse addItems(tenure.gen.AddItemsRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getAddItemsMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Queues a run.
     * </pre>
     */
    public tenure.gen.TriggerRunResponse triggerRun(tenure.gen.TriggerRunRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getTriggerRunMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Queues a failed run again, with the items that it set aside.
     * </pre>
     */
    public tenure.gen.RetryRunResponse retryRun(tenure.gen.RetryRunRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getRetryRunMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Drops the items that nobody has claimed. The run ends once the claims under way have.
     * </pre>
     */
    public tenure.gen.CancelRunResponse cancelRun(tenure.gen.CancelRunRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getCancelRunMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Forgets a job that has no workers, with its runs and keys.
     * </pre>
     */
    public tenure.gen.DeleteJobResponse deleteJob(tenure.gen.DeleteJobRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getDeleteJobMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * One page of jobs, in no order. A job can appear on two pages.
     * </pre>
     */
    public tenure.gen.ListJobsResponse listJobs(tenure.gen.ListJobsRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getListJobsMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * The runs that are queued, under way or kept as history, newest first.
     * </pre>
     */
    public tenure.gen.ListRunsResponse listRuns(tenure.gen.ListRunsRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getListRunsMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * One page of the items that a run has set aside.
     * </pre>
     */
    public tenure.gen.ListSetAsideResponse listSetAside(tenure.gen.ListSetAsideRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getListSetAsideMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * For work that each host starts by its own clock: whether this caller is the one to do it in this period.
     * </pre>
     */
    public tenure.gen.OncePerResponse oncePer(tenure.gen.OncePerRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getOncePerMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do limited synchronous rpc calls to service JobService.
   * <pre>
   * Jobs that run once across a fleet. One worker produces a run's items, and then all workers consume them.
   * A job's name is any text of 1 to 480 bytes. An item is text of up to 64 KiB, which the SDKs write as JSON. A call
   * that fails as unavailable is safe to repeat.
   * </pre>
   */
  public static final class JobServiceBlockingStub
      extends io.grpc.stub.AbstractBlockingStub<JobServiceBlockingStub> {
    private JobServiceBlockingStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected JobServiceBlockingStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new JobServiceBlockingStub(channel, callOptions);
    }

    /**
     * <pre>
     * Creates a job, or changes the settings that are given. A worker calls it after each grant, since Redis may have forgotten.
     * </pre>
     */
    public tenure.gen.DefineJobResponse defineJob(tenure.gen.DefineJobRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getDefineJobMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Reports on the worker's last claim, and waits up to 2 s for its next.
     * A worker is a shared grant of the job's `worker_lock`. It has one claim at a time, which ends with the grant.
     * After LOCK_LOST or NOT_FOUND, release the grant and take a new one.
     * </pre>
     */
    public tenure.gen.WorkResponse work(tenure.gen.WorkRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getWorkMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Adds to the list of a run that the worker has claimed to produce. After LOCK_LOST, stop producing.
     * </pre>
     */
    public tenure.gen.AddItemsResponse addItems(tenure.gen.AddItemsRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getAddItemsMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Queues a run.
     * </pre>
     */
    public tenure.gen.TriggerRunResponse triggerRun(tenure.gen.TriggerRunRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getTriggerRunMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Queues a failed run again, with the items that it set aside.
     * </pre>
     */
    public tenure.gen.RetryRunResponse retryRun(tenure.gen.RetryRunRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getRetryRunMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Drops the items that nobody has claimed. The run ends once the claims under way have.
     * </pre>
     */
    public tenure.gen.CancelRunResponse cancelRun(tenure.gen.CancelRunRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getCancelRunMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Forgets a job that has no workers, with its runs and keys.
     * </pre>
     */
    public tenure.gen.DeleteJobResponse deleteJob(tenure.gen.DeleteJobRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getDeleteJobMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * One page of jobs, in no order. A job can appear on two pages.
     * </pre>
     */
    public tenure.gen.ListJobsResponse listJobs(tenure.gen.ListJobsRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getListJobsMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * The runs that are queued, under way or kept as history, newest first.
     * </pre>
     */
    public tenure.gen.ListRunsResponse listRuns(tenure.gen.ListRunsRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getListRunsMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * One page of the items that a run has set aside.
     * </pre>
     */
    public tenure.gen.ListSetAsideResponse listSetAside(tenure.gen.ListSetAsideRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getListSetAsideMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * For work that each host starts by its own clock: whether this caller is the one to do it in this period.
     * </pre>
     */
    public tenure.gen.OncePerResponse oncePer(tenure.gen.OncePerRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getOncePerMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do ListenableFuture-style rpc calls to service JobService.
   * <pre>
   * Jobs that run once across a fleet. One worker produces a run's items, and then all workers consume them.
   * A job's name is any text of 1 to 480 bytes. An item is text of up to 64 KiB, which the SDKs write as JSON. A call
   * that fails as unavailable is safe to repeat.
   * </pre>
   */
  public static final class JobServiceFutureStub
      extends io.grpc.stub.AbstractFutureStub<JobServiceFutureStub> {
    private JobServiceFutureStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected JobServiceFutureStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new JobServiceFutureStub(channel, callOptions);
    }

    /**
     * <pre>
     * Creates a job, or changes the settings that are given. A worker calls it after each grant, since Redis may have forgotten.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<tenure.gen.DefineJobResponse> defineJob(
        tenure.gen.DefineJobRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getDefineJobMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Reports on the worker's last claim, and waits up to 2 s for its next.
     * A worker is a shared grant of the job's `worker_lock`. It has one claim at a time, which ends with the grant.
     * After LOCK_LOST or NOT_FOUND, release the grant and take a new one.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<tenure.gen.WorkResponse> work(
        tenure.gen.WorkRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getWorkMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Adds to the list of a run that the worker has claimed to produce. After LOCK_LOST, stop producing.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<tenure.gen.AddItemsResponse> addItems(
        tenure.gen.AddItemsRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getAddItemsMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Queues a run.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<tenure.gen.TriggerRunResponse> triggerRun(
        tenure.gen.TriggerRunRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getTriggerRunMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Queues a failed run again, with the items that it set aside.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<tenure.gen.RetryRunResponse> retryRun(
        tenure.gen.RetryRunRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getRetryRunMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Drops the items that nobody has claimed. The run ends once the claims under way have.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<tenure.gen.CancelRunResponse> cancelRun(
        tenure.gen.CancelRunRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getCancelRunMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Forgets a job that has no workers, with its runs and keys.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<tenure.gen.DeleteJobResponse> deleteJob(
        tenure.gen.DeleteJobRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getDeleteJobMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * One page of jobs, in no order. A job can appear on two pages.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<tenure.gen.ListJobsResponse> listJobs(
        tenure.gen.ListJobsRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getListJobsMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * The runs that are queued, under way or kept as history, newest first.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<tenure.gen.ListRunsResponse> listRuns(
        tenure.gen.ListRunsRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getListRunsMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * One page of the items that a run has set aside.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<tenure.gen.ListSetAsideResponse> listSetAside(
        tenure.gen.ListSetAsideRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getListSetAsideMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * For work that each host starts by its own clock: whether this caller is the one to do it in this period.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<tenure.gen.OncePerResponse> oncePer(
        tenure.gen.OncePerRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getOncePerMethod(), getCallOptions()), request);
    }
  }

  private static final int METHODID_DEFINE_JOB = 0;
  private static final int METHODID_WORK = 1;
  private static final int METHODID_ADD_ITEMS = 2;
  private static final int METHODID_TRIGGER_RUN = 3;
  private static final int METHODID_RETRY_RUN = 4;
  private static final int METHODID_CANCEL_RUN = 5;
  private static final int METHODID_DELETE_JOB = 6;
  private static final int METHODID_LIST_JOBS = 7;
  private static final int METHODID_LIST_RUNS = 8;
  private static final int METHODID_LIST_SET_ASIDE = 9;
  private static final int METHODID_ONCE_PER = 10;

  private static final class MethodHandlers<Req, Resp> implements
      io.grpc.stub.ServerCalls.UnaryMethod<Req, Resp>,
      io.grpc.stub.ServerCalls.ServerStreamingMethod<Req, Resp>,
      io.grpc.stub.ServerCalls.ClientStreamingMethod<Req, Resp>,
      io.grpc.stub.ServerCalls.BidiStreamingMethod<Req, Resp> {
    private final AsyncService serviceImpl;
    private final int methodId;

    MethodHandlers(AsyncService serviceImpl, int methodId) {
      this.serviceImpl = serviceImpl;
      this.methodId = methodId;
    }

    @java.lang.Override
    @java.lang.SuppressWarnings("unchecked")
    public void invoke(Req request, io.grpc.stub.StreamObserver<Resp> responseObserver) {
      switch (methodId) {
        case METHODID_DEFINE_JOB:
          serviceImpl.defineJob((tenure.gen.DefineJobRequest) request,
              (io.grpc.stub.StreamObserver<tenure.gen.DefineJobResponse>) responseObserver);
          break;
        case METHODID_WORK:
          serviceImpl.work((tenure.gen.WorkRequest) request,
              (io.grpc.stub.StreamObserver<tenure.gen.WorkResponse>) responseObserver);
          break;
        case METHODID_ADD_ITEMS:
          serviceImpl.addItems((tenure.gen.AddItemsRequest) request,
              (io.grpc.stub.StreamObserver<tenure.gen.AddItemsResponse>) responseObserver);
          break;
        case METHODID_TRIGGER_RUN:
          serviceImpl.triggerRun((tenure.gen.TriggerRunRequest) request,
              (io.grpc.stub.StreamObserver<tenure.gen.TriggerRunResponse>) responseObserver);
          break;
        case METHODID_RETRY_RUN:
          serviceImpl.retryRun((tenure.gen.RetryRunRequest) request,
              (io.grpc.stub.StreamObserver<tenure.gen.RetryRunResponse>) responseObserver);
          break;
        case METHODID_CANCEL_RUN:
          serviceImpl.cancelRun((tenure.gen.CancelRunRequest) request,
              (io.grpc.stub.StreamObserver<tenure.gen.CancelRunResponse>) responseObserver);
          break;
        case METHODID_DELETE_JOB:
          serviceImpl.deleteJob((tenure.gen.DeleteJobRequest) request,
              (io.grpc.stub.StreamObserver<tenure.gen.DeleteJobResponse>) responseObserver);
          break;
        case METHODID_LIST_JOBS:
          serviceImpl.listJobs((tenure.gen.ListJobsRequest) request,
              (io.grpc.stub.StreamObserver<tenure.gen.ListJobsResponse>) responseObserver);
          break;
        case METHODID_LIST_RUNS:
          serviceImpl.listRuns((tenure.gen.ListRunsRequest) request,
              (io.grpc.stub.StreamObserver<tenure.gen.ListRunsResponse>) responseObserver);
          break;
        case METHODID_LIST_SET_ASIDE:
          serviceImpl.listSetAside((tenure.gen.ListSetAsideRequest) request,
              (io.grpc.stub.StreamObserver<tenure.gen.ListSetAsideResponse>) responseObserver);
          break;
        case METHODID_ONCE_PER:
          serviceImpl.oncePer((tenure.gen.OncePerRequest) request,
              (io.grpc.stub.StreamObserver<tenure.gen.OncePerResponse>) responseObserver);
          break;
        default:
          throw new AssertionError();
      }
    }

    @java.lang.Override
    @java.lang.SuppressWarnings("unchecked")
    public io.grpc.stub.StreamObserver<Req> invoke(
        io.grpc.stub.StreamObserver<Resp> responseObserver) {
      switch (methodId) {
        default:
          throw new AssertionError();
      }
    }
  }

  public static final io.grpc.ServerServiceDefinition bindService(AsyncService service) {
    return io.grpc.ServerServiceDefinition.builder(getServiceDescriptor())
        .addMethod(
          getDefineJobMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              tenure.gen.DefineJobRequest,
              tenure.gen.DefineJobResponse>(
                service, METHODID_DEFINE_JOB)))
        .addMethod(
          getWorkMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              tenure.gen.WorkRequest,
              tenure.gen.WorkResponse>(
                service, METHODID_WORK)))
        .addMethod(
          getAddItemsMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              tenure.gen.AddItemsRequest,
              tenure.gen.AddItemsResponse>(
                service, METHODID_ADD_ITEMS)))
        .addMethod(
          getTriggerRunMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              tenure.gen.TriggerRunRequest,
              tenure.gen.TriggerRunResponse>(
                service, METHODID_TRIGGER_RUN)))
        .addMethod(
          getRetryRunMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              tenure.gen.RetryRunRequest,
              tenure.gen.RetryRunResponse>(
                service, METHODID_RETRY_RUN)))
        .addMethod(
          getCancelRunMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              tenure.gen.CancelRunRequest,
              tenure.gen.CancelRunResponse>(
                service, METHODID_CANCEL_RUN)))
        .addMethod(
          getDeleteJobMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              tenure.gen.DeleteJobRequest,
              tenure.gen.DeleteJobResponse>(
                service, METHODID_DELETE_JOB)))
        .addMethod(
          getListJobsMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              tenure.gen.ListJobsRequest,
              tenure.gen.ListJobsResponse>(
                service, METHODID_LIST_JOBS)))
        .addMethod(
          getListRunsMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              tenure.gen.ListRunsRequest,
              tenure.gen.ListRunsResponse>(
                service, METHODID_LIST_RUNS)))
        .addMethod(
          getListSetAsideMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              tenure.gen.ListSetAsideRequest,
              tenure.gen.ListSetAsideResponse>(
                service, METHODID_LIST_SET_ASIDE)))
        .addMethod(
          getOncePerMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              tenure.gen.OncePerRequest,
              tenure.gen.OncePerResponse>(
                service, METHODID_ONCE_PER)))
        .build();
  }

  private static abstract class JobServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoFileDescriptorSupplier, io.grpc.protobuf.ProtoServiceDescriptorSupplier {
    JobServiceBaseDescriptorSupplier() {}

    @java.lang.Override
    public com.google.protobuf.Descriptors.FileDescriptor getFileDescriptor() {
      return tenure.gen.JobProto.getDescriptor();
    }

    @java.lang.Override
    public com.google.protobuf.Descriptors.ServiceDescriptor getServiceDescriptor() {
      return getFileDescriptor().findServiceByName("JobService");
    }
  }

  private static final class JobServiceFileDescriptorSupplier
      extends JobServiceBaseDescriptorSupplier {
    JobServiceFileDescriptorSupplier() {}
  }

  private static final class JobServiceMethodDescriptorSupplier
      extends JobServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoMethodDescriptorSupplier {
    private final java.lang.String methodName;

    JobServiceMethodDescriptorSupplier(java.lang.String methodName) {
      this.methodName = methodName;
    }

    @java.lang.Override
    public com.google.protobuf.Descriptors.MethodDescriptor getMethodDescriptor() {
      return getServiceDescriptor().findMethodByName(methodName);
    }
  }

  private static volatile io.grpc.ServiceDescriptor serviceDescriptor;

  public static io.grpc.ServiceDescriptor getServiceDescriptor() {
    io.grpc.ServiceDescriptor result = serviceDescriptor;
    if (result == null) {
      synchronized (JobServiceGrpc.class) {
        result = serviceDescriptor;
        if (result == null) {
          serviceDescriptor = result = io.grpc.ServiceDescriptor.newBuilder(SERVICE_NAME)
              .setSchemaDescriptor(new JobServiceFileDescriptorSupplier())
              .addMethod(getDefineJobMethod())
              .addMethod(getWorkMethod())
              .addMethod(getAddItemsMethod())
              .addMethod(getTriggerRunMethod())
              .addMethod(getRetryRunMethod())
              .addMethod(getCancelRunMethod())
              .addMethod(getDeleteJobMethod())
              .addMethod(getListJobsMethod())
              .addMethod(getListRunsMethod())
              .addMethod(getListSetAsideMethod())
              .addMethod(getOncePerMethod())
              .build();
        }
      }
    }
    return result;
  }
}
