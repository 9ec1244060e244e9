package tenure.gen;

import static io.grpc.MethodDescriptor.generateFullMethodName;

/**
 * <pre>
 * An operator's view of one namespace, which the metadata `tenure-namespace` picks.
 * </pre>
 */
@io.grpc.stub.annotations.GrpcGenerated
public final class AdminServiceGrpc {

  private AdminServiceGrpc() {}

  public static final java.lang.String SERVICE_NAME = "tenure.v1.AdminService";

  // Static method descriptors that strictly reflect the proto.
  private static volatile io.grpc.MethodDescriptor<tenure.gen.ListLocksRequest,
      tenure.gen.ListLocksResponse> getListLocksMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "ListLocks",
      requestType = tenure.gen.ListLocksRequest.class,
      responseType = tenure.gen.ListLocksResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<tenure.gen.ListLocksRequest,
      tenure.gen.ListLocksResponse> getListLocksMethod() {
    io.grpc.MethodDescriptor<tenure.gen.ListLocksRequest, tenure.gen.ListLocksResponse> getListLocksMethod;
    if ((getListLocksMethod = AdminServiceGrpc.getListLocksMethod) == null) {
      synchronized (AdminServiceGrpc.class) {
        if ((getListLocksMethod = AdminServiceGrpc.getListLocksMethod) == null) {
          AdminServiceGrpc.getListLocksMethod = getListLocksMethod =
              io.grpc.MethodDescriptor.<tenure.gen.ListLocksRequest, tenure.gen.ListLocksResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "ListLocks"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.ListLocksRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.ListLocksResponse.getDefaultInstance()))
              .setSchemaDescriptor(new AdminServiceMethodDescriptorSupplier("ListLocks"))
              .build();
        }
      }
    }
    return getListLocksMethod;
  }

  private static volatile io.grpc.MethodDescriptor<tenure.gen.InspectLockRequest,
      tenure.gen.InspectLockResponse> getInspectLockMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "InspectLock",
      requestType = tenure.gen.InspectLockRequest.class,
      responseType = tenure.gen.InspectLockResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<tenure.gen.InspectLockRequest,
      tenure.gen.InspectLockResponse> getInspectLockMethod() {
    io.grpc.MethodDescriptor<tenure.gen.InspectLockRequest, tenure.gen.InspectLockResponse> getInspectLockMethod;
    if ((getInspectLockMethod = AdminServiceGrpc.getInspectLockMethod) == null) {
      synchronized (AdminServiceGrpc.class) {
        if ((getInspectLockMethod = AdminServiceGrpc.getInspectLockMethod) == null) {
          AdminServiceGrpc.getInspectLockMethod = getInspectLockMethod =
              io.grpc.MethodDescriptor.<tenure.gen.InspectLockRequest, tenure.gen.InspectLockResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "InspectLock"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.InspectLockRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.InspectLockResponse.getDefaultInstance()))
              .setSchemaDescriptor(new AdminServiceMethodDescriptorSupplier("InspectLock"))
              .build();
        }
      }
    }
    return getInspectLockMethod;
  }

  private static volatile io.grpc.MethodDescriptor<tenure.gen.CheckTokenRequest,
      tenure.gen.CheckTokenResponse> getCheckTokenMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "CheckToken",
      requestType = tenure.gen.CheckTokenRequest.class,
      responseType = tenure.gen.CheckTokenResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<tenure.gen.CheckTokenRequest,
      tenure.gen.CheckTokenResponse> getCheckTokenMethod() {
    io.grpc.MethodDescriptor<tenure.gen.CheckTokenRequest, tenure.gen.CheckTokenResponse> getCheckTokenMethod;
    if ((getCheckTokenMethod = AdminServiceGrpc.getCheckTokenMethod) == null) {
      synchronized (AdminServiceGrpc.class) {
        if ((getCheckTokenMethod = AdminServiceGrpc.getCheckTokenMethod) == null) {
          AdminServiceGrpc.getCheckTokenMethod = getCheckTokenMethod =
              io.grpc.MethodDescriptor.<tenure.gen.CheckTokenRequest, tenure.gen.CheckTokenResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "CheckToken"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.CheckTokenRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.CheckTokenResponse.getDefaultInstance()))
              .setSchemaDescriptor(new AdminServiceMethodDescriptorSupplier("CheckToken"))
              .build();
        }
      }
    }
    return getCheckTokenMethod;
  }

  private static volatile io.grpc.MethodDescriptor<tenure.gen.RevokeRequest,
      tenure.gen.RevokeResponse> getRevokeMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Revoke",
      requestType = tenure.gen.RevokeRequest.class,
      responseType = tenure.gen.RevokeResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<tenure.gen.RevokeRequest,
      tenure.gen.RevokeResponse> getRevokeMethod() {
    io.grpc.MethodDescriptor<tenure.gen.RevokeRequest, tenure.gen.RevokeResponse> getRevokeMethod;
    if ((getRevokeMethod = AdminServiceGrpc.getRevokeMethod) == null) {
      synchronized (AdminServiceGrpc.class) {
        if ((getRevokeMethod = AdminServiceGrpc.getRevokeMethod) == null) {
          AdminServiceGrpc.getRevokeMethod = getRevokeMethod =
              io.grpc.MethodDescriptor.<tenure.gen.RevokeRequest, tenure.gen.RevokeResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Revoke"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.RevokeRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.RevokeResponse.getDefaultInstance()))
              .setSchemaDescriptor(new AdminServiceMethodDescriptorSupplier("Revoke"))
              .build();
        }
      }
    }
    return getRevokeMethod;
  }

  /**
   * Creates a new async stub that supports all call types for the service
   */
  public static AdminServiceStub newStub(io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<AdminServiceStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<AdminServiceStub>() {
        @java.lang.Override
        public AdminServiceStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new AdminServiceStub(channel, callOptions);
        }
      };
    return AdminServiceStub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports all types of calls on the service
   */
  public static AdminServiceBlockingV2Stub newBlockingV2Stub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<AdminServiceBlockingV2Stub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<AdminServiceBlockingV2Stub>() {
        @java.lang.Override
        public AdminServiceBlockingV2Stub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new AdminServiceBlockingV2Stub(channel, callOptions);
        }
      };
    return AdminServiceBlockingV2Stub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports unary and streaming output calls on the service
   */
  public static AdminServiceBlockingStub newBlockingStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<AdminServiceBlockingStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<AdminServiceBlockingStub>() {
        @java.lang.Override
        public AdminServiceBlockingStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new AdminServiceBlockingStub(channel, callOptions);
        }
      };
    return AdminServiceBlockingStub.newStub(factory, channel);
  }

  /**
   * Creates a new ListenableFuture-style stub that supports unary calls on the service
   */
  public static AdminServiceFutureStub newFutureStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<AdminServiceFutureStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<AdminServiceFutureStub>() {
        @java.lang.Override
        public AdminServiceFutureStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new AdminServiceFutureStub(channel, callOptions);
        }
      };
    return AdminServiceFutureStub.newStub(factory, channel);
  }

  /**
   * <pre>
   * An operator's view of one namespace, which the metadata `tenure-namespace` picks.
   * </pre>
   */
  public interface AsyncService {

    /**
     * <pre>
     * One page of the locks that are held or awaited, in no order. A page can be empty without being the last, and a
     * lock can appear on two pages.
     * </pre>
     */
    default void listLocks(tenure.gen.ListLocksRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.ListLocksResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getListLocksMethod(), responseObserver);
    }

    /**
     * <pre>
     * One lock, with its queue. A lock that nobody uses is described as free.
     * </pre>
     */
    default void inspectLock(tenure.gen.InspectLockRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.InspectLockResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getInspectLockMethod(), responseObserver);
    }

    /**
     * <pre>
     * Whether a token is that of a grant which has neither ended nor been revoked. It can end before the answer arrives,
     * so this cannot protect a write. In a recovery, a grant that has not been reclaimed is answered with RECOVERING.
     * </pre>
     */
    default void checkToken(tenure.gen.CheckTokenRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.CheckTokenResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getCheckTokenMethod(), responseObserver);
    }

    /**
     * <pre>
     * Tells holders to let go. Each grant ends when it is released, or when its holder's deadline has passed.
     * </pre>
     */
    default void revoke(tenure.gen.RevokeRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.RevokeResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getRevokeMethod(), responseObserver);
    }
  }

  /**
   * Base class for the server implementation of the service AdminService.
   * <pre>
   * An operator's view of one namespace, which the metadata `tenure-namespace` picks.
   * </pre>
   */
  public static abstract class AdminServiceImplBase
      implements io.grpc.BindableService, AsyncService {

    @java.lang.Override public final io.grpc.ServerServiceDefinition bindService() {
      return AdminServiceGrpc.bindService(this);
    }
  }

  /**
   * A stub to allow clients to do asynchronous rpc calls to service AdminService.
   * <pre>
   * An operator's view of one namespace, which the metadata `tenure-namespace` picks.
   * </pre>
   */
  public static final class AdminServiceStub
      extends io.grpc.stub.AbstractAsyncStub<AdminServiceStub> {
    private AdminServiceStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected AdminServiceStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new AdminServiceStub(channel, callOptions);
    }

    /**
     * <pre>
     * One page of the locks that are held or awaited, in no order. A page can be empty without being the last, and a
     * lock can appear on two pages.
     * </pre>
     */
    public void listLocks(tenure.gen.ListLocksRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.ListLocksResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getListLocksMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * One lock, with its queue. A lock that nobody uses is described as free.
     * </pre>
     */
    public void inspectLock(tenure.gen.InspectLockRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.InspectLockResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getInspectLockMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Whether a token is that of a grant which has neither ended nor been revoked. It can end before the answer arrives,
     * so this cannot protect a write. In a recovery, a grant that has not been reclaimed is answered with RECOVERING.
     * </pre>
     */
    public void checkToken(tenure.gen.CheckTokenRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.CheckTokenResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getCheckTokenMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Tells holders to let go. Each grant ends when it is released, or when its holder's deadline has passed.
     * </pre>
     */
    public void revoke(tenure.gen.RevokeRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.RevokeResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getRevokeMethod(), getCallOptions()), request, responseObserver);
    }
  }

  /**
   * A stub to allow clients to do synchronous rpc calls to service AdminService.
   * <pre>
   * An operator's view of one namespace, which the metadata `tenure-namespace` picks.
   * </pre>
   */
  public static final class AdminServiceBlockingV2Stub
      extends io.grpc.stub.AbstractBlockingStub<AdminServiceBlockingV2Stub> {
    private AdminServiceBlockingV2Stub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected AdminServiceBlockingV2Stub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new AdminServiceBlockingV2Stub(channel, callOptions);
    }

    /**
     * <pre>
     * One page of the locks that are held or awaited, in no order. A page can be empty without being the last, and a
     * lock can appear on two pages.
     * </pre>
     */
    public tenure.gen.ListLocksResponse listLocks(tenure.gen.ListLocksRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getListLocksMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * One lock, with its queue. A lock that nobody uses is described as free.
     * </pre>
     */
    public tenure.gen.InspectLockResponse inspectLock(tenure.gen.InspectLockRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getInspectLockMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Whether a token is that of a grant which has neither ended nor been revoked. It can end before the answer arrives,
     * so this cannot protect a write. In a recovery, a grant that has not been reclaimed is answered with RECOVERING.
     * </pre>
     */
    public tenure.gen.CheckTokenResponse checkToken(tenure.gen.CheckTokenRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getCheckTokenMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Tells holders to let go. Each grant ends when it is released, or when its holder's deadline has passed.
     * </pre>
     */
    public tenure.gen.RevokeResponse revoke(tenure.gen.RevokeRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getRevokeMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do limited synchronous rpc calls to service AdminService.
   * <pre>
   * An operator's view of one namespace, which the metadata `tenure-namespace` picks.
   * </pre>
   */
  public static final class AdminServiceBlockingStub
      extends io.grpc.stub.AbstractBlockingStub<AdminServiceBlockingStub> {
    private AdminServiceBlockingStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected AdminServiceBlockingStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new AdminServiceBlockingStub(channel, callOptions);
    }

    /**
     * <pre>
     * One page of the locks that are held or awaited, in no order. A page can be empty without being the last, and a
     * lock can appear on two pages.
     * </pre>
     */
    public tenure.gen.ListLocksResponse listLocks(tenure.gen.ListLocksRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getListLocksMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * One lock, with its queue. A lock that nobody uses is described as free.
     * </pre>
     */
    public tenure.gen.InspectLockResponse inspectLock(tenure.gen.InspectLockRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getInspectLockMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Whether a token is that of a grant which has neither ended nor been revoked. It can end before the answer arrives,
     * so this cannot protect a write. In a recovery, a grant that has not been reclaimed is answered with RECOVERING.
     * </pre>
     */
    public tenure.gen.CheckTokenResponse checkToken(tenure.gen.CheckTokenRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getCheckTokenMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Tells holders to let go. Each grant ends when it is released, or when its holder's deadline has passed.
     * </pre>
     */
    public tenure.gen.RevokeResponse revoke(tenure.gen.RevokeRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getRevokeMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do ListenableFuture-style rpc calls to service AdminService.
   * <pre>
   * An operator's view of one namespace, which the metadata `tenure-namespace` picks.
   * </pre>
   */
  public static final class AdminServiceFutureStub
      extends io.grpc.stub.AbstractFutureStub<AdminServiceFutureStub> {
    private AdminServiceFutureStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected AdminServiceFutureStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new AdminServiceFutureStub(channel, callOptions);
    }

    /**
     * <pre>
     * One page of the locks that are held or awaited, in no order. A page can be empty without being the last, and a
     * lock can appear on two pages.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<tenure.gen.ListLocksResponse> listLocks(
        tenure.gen.ListLocksRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getListLocksMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * One lock, with its queue. A lock that nobody uses is described as free.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<tenure.gen.InspectLockResponse> inspectLock(
        tenure.gen.InspectLockRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getInspectLockMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Whether a token is that of a grant which has neither ended nor been revoked. It can end before the answer arrives,
     * so this cannot protect a write. In a recovery, a grant that has not been reclaimed is answered with RECOVERING.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<tenure.gen.CheckTokenResponse> checkToken(
        tenure.gen.CheckTokenRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getCheckTokenMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Tells holders to let go. Each grant ends when it is released, or when its holder's deadline has passed.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<tenure.gen.RevokeResponse> revoke(
        tenure.gen.RevokeRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getRevokeMethod(), getCallOptions()), request);
    }
  }

  private static final int METHODID_LIST_LOCKS = 0;
  private static final int METHODID_INSPECT_LOCK = 1;
  private static final int METHODID_CHECK_TOKEN = 2;
  private static final int METHODID_REVOKE = 3;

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
        case METHODID_LIST_LOCKS:
          serviceImpl.listLocks((tenure.gen.ListLocksRequest) request,
              (io.grpc.stub.StreamObserver<tenure.gen.ListLocksResponse>) responseObserver);
          break;
        case METHODID_INSPECT_LOCK:
          serviceImpl.inspectLock((tenure.gen.InspectLockRequest) request,
              (io.grpc.stub.StreamObserver<tenure.gen.InspectLockResponse>) responseObserver);
          break;
        case METHODID_CHECK_TOKEN:
          serviceImpl.checkToken((tenure.gen.CheckTokenRequest) request,
              (io.grpc.stub.StreamObserver<tenure.gen.CheckTokenResponse>) responseObserver);
          break;
        case METHODID_REVOKE:
          serviceImpl.revoke((tenure.gen.RevokeRequest) request,
              (io.grpc.stub.StreamObserver<tenure.gen.RevokeResponse>) responseObserver);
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
          getListLocksMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              tenure.gen.ListLocksRequest,
              tenure.gen.ListLocksResponse>(
                service, METHODID_LIST_LOCKS)))
        .addMethod(
          getInspectLockMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              tenure.gen.InspectLockRequest,
              tenure.gen.InspectLockResponse>(
                service, METHODID_INSPECT_LOCK)))
        .addMethod(
          getCheckTokenMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              tenure.gen.CheckTokenRequest,
              tenure.gen.CheckTokenResponse>(
                service, METHODID_CHECK_TOKEN)))
        .addMethod(
          getRevokeMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              tenure.gen.RevokeRequest,
              tenure.gen.RevokeResponse>(
                service, METHODID_REVOKE)))
        .build();
  }

  private static abstract class AdminServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoFileDescriptorSupplier, io.grpc.protobuf.ProtoServiceDescriptorSupplier {
    AdminServiceBaseDescriptorSupplier() {}

    @java.lang.Override
    public com.google.protobuf.Descriptors.FileDescriptor getFileDescriptor() {
      return tenure.gen.AdminProto.getDescriptor();
    }

    @java.lang.Override
    public com.google.protobuf.Descriptors.ServiceDescriptor getServiceDescriptor() {
      return getFileDescriptor().findServiceByName("AdminService");
    }
  }

  private static final class AdminServiceFileDescriptorSupplier
      extends AdminServiceBaseDescriptorSupplier {
    AdminServiceFileDescriptorSupplier() {}
  }

  private static final class AdminServiceMethodDescriptorSupplier
      extends AdminServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoMethodDescriptorSupplier {
    private final java.lang.String methodName;

    AdminServiceMethodDescriptorSupplier(java.lang.String methodName) {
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
      synchronized (AdminServiceGrpc.class) {
        result = serviceDescriptor;
        if (result == null) {
          serviceDescriptor = result = io.grpc.ServiceDescriptor.newBuilder(SERVICE_NAME)
              .setSchemaDescriptor(new AdminServiceFileDescriptorSupplier())
              .addMethod(getListLocksMethod())
              .addMethod(getInspectLockMethod())
              .addMethod(getCheckTokenMethod())
              .addMethod(getRevokeMethod())
              .build();
        }
      }
    }
    return result;
  }
}
