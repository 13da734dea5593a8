import { useQuery } from "@tanstack/react-query"

/** A preview stays as the person saw it, since their command is tied to it. Only `refetch` renews it. */
export const usePreview = <Preview>(key: ReadonlyArray<unknown>, load: (signal: AbortSignal) => Promise<Preview>) =>
  useQuery({
    queryKey: ["fixed", "preview", ...key],
    queryFn: ({ signal }) => load(signal),
    staleTime: "static",
    structuralSharing: false,
    gcTime: 0
  })
