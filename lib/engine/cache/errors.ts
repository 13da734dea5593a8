import * as Schema from "effect/Schema"

/** What is logged when a cache entry no longer matches its digest. The entry is evicted, and the step runs instead. */
export class CacheCorruptionDetected extends Schema.TaggedError<CacheCorruptionDetected>()(
  "@smthrs/engine-store/CacheCorruptionDetected",
  {
    code: Schema.tag("cache_corruption_detected"),
    actionName: Schema.String,
    key: Schema.String,
    message: Schema.String
  }
) {}
