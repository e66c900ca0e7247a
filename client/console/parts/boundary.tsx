import { Component, type ReactNode } from "react";
import { Failed } from "./states.tsx";

/** A page that cannot be drawn leaves the navigation in place. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <Failed error={error} retry={() => location.reload()} level={1} /> : this.props.children;
  }
}
