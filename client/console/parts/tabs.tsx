import { type KeyboardEvent, type ReactNode, useId } from "react";

interface TabsProps<Key> {
  label: string;
  tabs: [Key, ReactNode][];
  chosen: Key;
  onChoose(key: NoInfer<Key>): void;
  children: ReactNode;
}

export function Tabs<Key extends string>({ label, tabs, chosen, onChoose, children }: TabsProps<Key>): ReactNode {
  const id = useId();
  const move = (event: KeyboardEvent, at: number): void => {
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    const key = to === undefined ? undefined : tabs.at(to)?.[0];
    if (key === undefined) return;
    event.preventDefault();
    onChoose(key);
    document.getElementById(id + key)?.focus();
  };
  return (
    <>
      <div className="tabs" role="tablist" aria-label={label}>
        {tabs.map(([key, name], at) => (
          <button
            key={key}
            id={id + key}
            type="button"
            role="tab"
            aria-selected={key === chosen}
            tabIndex={key === chosen ? 0 : -1}
            onClick={() => onChoose(key)}
            onKeyDown={(event) => move(event, at)}
          >
            {name}
          </button>
        ))}
      </div>
      <div role="tabpanel" aria-labelledby={id + chosen}>
        {children}
      </div>
    </>
  );
}
