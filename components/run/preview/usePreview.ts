import { keepPreviousData, useQuery } from "@tanstack/react-query"

/** A preview stays as the person saw it, since their command is tied to it. Only `refetch` renews it. */
export const usePreview = <Preview>(key: ReadonlyArray<unknown>, load: (signal: AbortSignal) => Promise<Preview>) =>
  useQuery({
    queryKey: ["fixed", "preview", ...key],
    queryFn: ({ signal }) => load(signal),
    // A retry is previewed anew as its questions are answered, and they stay on screen meanwhile.
    placeholderData: keepPreviousData,
    staleTime: "static",
    structuralSharing: false,
    gcTime: 0
  })
