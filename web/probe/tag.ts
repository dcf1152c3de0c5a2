// The script tag's entry: reads its data- attributes.
import { startPage } from "./page";
import { safely } from "./safely";

safely(() => {
  const { dataset, src } = document.currentScript as HTMLScriptElement;
  const beside = (name: string): string => new URL(name, src || location.href).href;
  // A privacy switch with a value that we do not know, or a misspelt one, is off.
  const isOn = (value = "on"): boolean => /^(on|true|yes|1)$/i.test(value);
  startPage(
    {
      collector: beside("."),
      ...dataset,
      sample: parseFloat(dataset.sample ?? "1") / (dataset.sample?.endsWith("%") ? 100 : 1),
      interval: parseFloat(dataset.interval ?? ""),
      consent: isOn(dataset.consent),
      storage: isOn(dataset.storage),
      deviceId: isOn(dataset.deviceId),
    },
    () => import(beside("tailmark-context.js")),
  );
});
