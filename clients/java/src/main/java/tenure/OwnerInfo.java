package tenure;

import tenure.v1.LockStatusOuterClass.Owner;

/** A client, as it describes itself. */
public record OwnerInfo(String host, long pid, String label) {
  static OwnerInfo of(Owner owner) {
    return new OwnerInfo(owner.getHost(), Integer.toUnsignedLong(owner.getPid()), owner.getLabel());
  }
}
