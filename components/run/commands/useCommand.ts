import { useMutation, useQueryClient } from "@tanstack/react-query"
import { toast } from "sonner"

/** Gives a command. Whether it works or is refused, the page then shows what is true now. */
export const useCommand = <Input = void>(
  send: (input: Input) => Promise<unknown>,
  done: string,
  onDone: () => void
) => {
  const client = useQueryClient()
  return useMutation({
    mutationFn: send,
    onSuccess: () => {
      toast.success(done)
      onDone()
    },
    onSettled: () => void client.invalidateQueries()
  })
}
